"""COCO results, as pycocotools and Ultralytics write them, and whole COCO documents."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from evaluator.errors import Refused
from evaluator.predictions import fields
from evaluator.predictions.draft import Batch, Draft, Outline, Place, score_column
from evaluator.predictions.json_records import decode_json, decode_list
from evaluator.predictions.limits import MAX_DISTINCT_NAMES
from evaluator.predictions.packed_floats import packed_floats
from evaluator.predictions.references import Reference
from evaluator.predictions.text_rows import BLOCK_BYTES
from evaluator.predictions.unknown_scores import refuse_unknown_score_key
from evaluator.splits.torso_geometry import Point
from evaluator.text import quoted

_SYNONYMS = {
    "image_id": fields.IMAGE_ID,
    "file_name": fields.IMAGE_NAME,
    "category_id": fields.CLASS_ID,
    "category_name": fields.CLASS_NAME,
    "bbox": ("bbox", "box"),
    "keypoints": ("keypoints", "kpts"),
    "score": fields.SCORE,
    "point": ("point",),
    "polygon": ("polygon",),
}
_KEY = re.compile(rb'"([\w -]{1,30})"\s*:')
_Box = tuple[float, float, float, float]
_NO_BOX = (0.0, 0.0, 0.0, 0.0)
_EXAMPLE = '{"image_id": 7, "category_id": 1, "bbox": [x, y, width, height], "score": 0.9}'


class _PlainResult(msgspec.Struct, gc=False, forbid_unknown_fields=True):
    """The usual entry. With floats alone, a whole piece becomes an array at once."""

    image_id: float
    category_id: float
    bbox: _Box
    score: float


class Entry(msgspec.Struct, gc=False):
    """What every kind of result has."""

    image_id: Reference | None = None
    file_name: Reference | None = None
    category_id: Reference | None = None
    category_name: Reference | None = None
    score: float | None = None


class _Result(Entry):
    bbox: _Box | None = None
    point: Point | None = None
    polygon: list[Point | float] | None = None


class _Image(msgspec.Struct, gc=False):
    id: Reference
    file_name: str | None = None
    width: float | None = None
    height: float | None = None


class _Category(msgspec.Struct, gc=False):
    id: Reference
    name: str


class _Document(msgspec.Struct):
    annotations: msgspec.Raw
    images: msgspec.Raw = msgspec.Raw(b"[]")
    categories: msgspec.Raw = msgspec.Raw(b"[]")


_decode_plain = msgspec.json.Decoder(list[_PlainResult]).decode


Entries = Callable[[bytes | msgspec.Raw, str, str], Iterator[Batch]]
"""Reads a JSON list. It is given the file's name, and what messages call an entry."""


def read_results(data: bytes, name: str, entries: Entries | None = None, coordinates: int = 4) -> Draft:
    draft = Draft(name, coordinates=coordinates)
    for batch in (entries or _batches)(data, name, "entry"):
        draft.add(batch)
    return _unless_scores_were_missed(draft, data, name)


def _unless_scores_were_missed(draft: Draft, entries: bytes | msgspec.Raw, name: str) -> Draft:
    if not draft.has_scores:
        refuse_unknown_score_key(bytes(memoryview(entries)[:BLOCK_BYTES]), name, _SYNONYMS)
    return draft


class Document(NamedTuple):
    """A document's own images and categories say what its ids stand for."""

    annotations: msgspec.Raw
    image_names: dict[Reference, Reference]
    class_names: dict[Reference, Reference]
    image_sizes: dict[Reference, tuple[float, float]]


def open_document(data: bytes, name: str) -> Document:
    document = decode_json(data, _Document, name)
    images = _by_id(document.images, _Image, name, "image")
    image_names = {key: image.file_name or key for key, image in images.items()}
    class_names = {
        key: entry.name for key, entry in _by_id(document.categories, _Category, name, "category").items()
    }
    sizes = {image_names[key]: (image.width or 0, image.height or 0) for key, image in images.items()}
    return Document(document.annotations, image_names, class_names, sizes)


def read_document(data: bytes, name: str, entries: Entries | None = None, coordinates: int = 4) -> Draft:
    draft = Draft(name, coordinates=coordinates)
    annotations, image_names, class_names, draft.image_sizes = open_document(data, name)
    for batch in (entries or _batches)(annotations, name, "annotation"):
        if image_names:
            batch.images = _translated(batch.images, image_names, batch.place, "images")
        if class_names:
            batch.classes = _translated(batch.classes, class_names, batch.place, "categories")
        draft.add(batch)
    return _unless_scores_were_missed(draft, annotations, name)


def _batches(data: bytes | msgspec.Raw, name: str, entry: str) -> Iterator[Batch]:
    for count, results in decode_list(data, _PieceDecoder(), name, entry):
        place = partial(entry_place, name, entry, count)
        if isinstance(results, np.ndarray):
            ids = results[:, :2].T.astype(np.int64, order="C")
            yield Batch(ids[0], ids[1], results[:, 2:6], results[:, 6], place)
        elif results:
            yield _batch(results, place)


class _PieceDecoder:
    """Takes the quick way for as long as a file allows it."""

    def __init__(self) -> None:
        self._decode_any: Callable[[bytes], list[_Result]] | None = None

    def __call__(self, piece: bytes) -> Any:
        if self._decode_any is None:
            try:
                numbers = packed_floats(_decode_plain(piece), _PlainResult(0.0, 0.0, _NO_BOX, 0.0))
                if _are_whole(numbers[:, 0]) and _are_whole(numbers[:, 1]):
                    return numbers
            except msgspec.ValidationError:
                pass
            self._decode_any = decoder_for(piece, _Result)
        return self._decode_any(piece)


def _are_whole(numbers: NDArray[np.float64]) -> bool:
    return bool(np.abs(numbers).max(initial=0) < 2**53 and (numbers == np.floor(numbers)).all())


def decoder_for(piece: bytes, schema: type[Entry]) -> Callable[[bytes], list[Any]]:
    """For lists whose entries name their keys as the first in this piece do."""
    keys = fields.match_fields((key.decode() for key in _KEY.findall(piece, 0, 4096)), _SYNONYMS)
    return _decoder_with_keys(schema, tuple(keys.items()))


@lru_cache(maxsize=16)
def _decoder_with_keys(
    schema: type[Entry], keys: tuple[tuple[str, str], ...]
) -> Callable[[bytes], list[Any]]:
    declared = [(field.name, field.type, None) for field in msgspec.structs.fields(schema)]
    renamed: Any = msgspec.defstruct("Result", declared, rename=dict(keys), gc=False)
    return msgspec.json.Decoder(list[renamed], strict=False).decode


def references_of(results: Sequence[Entry]) -> tuple[list[Any], list[Any]]:
    """Each one's image and class, or None. A name wins over a number."""
    images = [result.file_name or result.image_id for result in results]
    classes = [
        result.category_id
        if result.category_name is None
        or (type(result.category_name) is int and result.category_id is not None)
        else result.category_name
        for result in results
    ]
    return images, classes


def require(columns: Mapping[str, list[Any]], place: Place, example: str) -> None:
    for key, column in columns.items():
        if not all(column) and None in column:
            raise Refused(f"{place(column.index(None))}: there is no {key}. Write each as {example}.")


def _batch(results: list[_Result], place: Place) -> Batch:
    images, classes = references_of(results)
    boxes: list[Any] = [result.bbox for result in results]
    outlines = {
        position: [result.point] if result.point else _polygon(result.polygon or [], place, position)
        for position, result in enumerate(results)
        if result.point or result.polygon
    }
    for position in outlines:
        boxes[position] = _NO_BOX
    require({"image_id": images, "category_id": classes, "bbox": boxes}, place, _EXAMPLE)
    scores = score_column([result.score for result in results])
    return Batch(images, classes, packed_floats(boxes, _NO_BOX), scores, place, outlines)


def _polygon(values: list[Any], place: Place, position: int) -> Outline:
    kinds = set(map(type, values))
    if kinds == {float} and len(values) == 8:
        return list(zip(values[::2], values[1::2], strict=True))
    if kinds == {tuple} and len(values) == 4:
        return values
    raise Refused(
        f"{place(position)}: a polygon has four points. Write it as [[x, y], [x, y], [x, y], [x, y]]."
    )


def _by_id(data: msgspec.Raw, schema: Any, name: str, entry: str) -> dict[Reference, Any]:
    found: dict[Reference, Any] = {}
    for count, entries in decode_list(
        data, msgspec.json.Decoder(list[schema], strict=False).decode, name, entry
    ):
        for position, item in enumerate(entries):
            if found.setdefault(item.id, item) != item:
                raise Refused(
                    f"{entry_place(name, entry, count, position)}: its id is taken. Give each its own."
                )
        if len(found) > MAX_DISTINCT_NAMES:
            raise Refused(f"{name} lists over {MAX_DISTINCT_NAMES:,} of `{entry}`. Keep only the split's.")
    return found


def _translated(
    references: Sequence[Reference] | NDArray[np.int64], names: dict[Reference, Any], place: Place, key: str
) -> list[Reference]:
    sent = references.tolist() if isinstance(references, np.ndarray) else references
    for number in {reference for reference in sent if isinstance(reference, int)} - names.keys():
        raise Refused(
            f"{place(sent.index(number))}: the id {quoted(number)} is not among the file's own `{key}`. "
            "Add it there."
        )
    return [names.get(reference, reference) for reference in sent]


def entry_place(name: str, entry: str, count: int, position: int) -> str:
    return f"{name}, {entry} {count + position + 1:,}"
