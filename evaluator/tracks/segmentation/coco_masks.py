"""Masks as COCO results with run-length encoding, or as a whole COCO document."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from evaluator.errors import Refused
from evaluator.predictions.class_names import ClassList, find_classes
from evaluator.predictions.coco import open_document
from evaluator.predictions.image_names import WITHDRAWN, find_images
from evaluator.predictions.json_records import decode_list
from evaluator.predictions.references import Reference, ReferenceColumn
from evaluator.splits.split import Catalogue
from evaluator.text import quoted
from evaluator.threads import in_batches
from evaluator.tracks.segmentation.masks import Masks, size_of
from evaluator.tracks.segmentation.rle import Canvas, Rle
from evaluator.tracks.segmentation.tiles import pack_mask
from evaluator.tracks.segmentation.values import BACKGROUND, CLASSES, VALUE_OF_ROW, class_or_left_out

MIN_SCORE = 0.25
MAX_REGIONS = 500_000
_EXAMPLE = '{"image_id": 7, "category_id": 1, "segmentation": {"size": [height, width], "counts": "…"}}'


class _Region(msgspec.Struct, gc=False):
    image_id: Reference | None = None
    file_name: Reference | None = None
    category_id: Reference | None = None
    category_name: Reference | None = None
    segmentation: Rle | list[Any] | None = None
    score: float | None = None


def read_coco_masks(data: bytes, name: str, catalogue: Catalogue, listed: ClassList | None) -> Masks:
    images, classes = ReferenceColumn(name), ReferenceColumn(name)
    regions: list[tuple[Rle, bool]] = []
    for image, category, rle, score in _regions(data, name):
        images.extend([image])
        classes.extend([category])
        regions.append((rle, score is None or score > MIN_SCORE))
    (image_names, image_codes), (class_names, class_codes) = images.finish(), classes.finish()
    found_images = find_images(image_names, catalogue, name)
    found_classes = find_classes([*map(class_or_left_out, class_names)], CLASSES, listed, name)
    class_rows = found_classes.rows[class_codes].tolist()
    by_row = defaultdict(list)
    for position, row in enumerate(found_images.rows[image_codes].tolist()):
        if row != WITHDRAWN:
            by_row[row].append(position)
    masks = Masks()

    def paint(rows: Sequence[int]) -> None:
        for row in rows:
            size = size_of(catalogue.images, row)
            canvas = Canvas(*size)
            for position in by_row[row]:
                rle, counts = regions[position]
                try:
                    canvas.paint(rle, VALUE_OF_ROW[class_rows[position]] if counts else BACKGROUND)
                except ValueError as error:
                    raise Refused(
                        f"{name}, entry {position + 1:,}: {error}. Encode each mask at its own image's size "
                        "with pycocotools.mask.encode."
                    ) from None
            masks.put(row, size, pack_mask(canvas.label_map())[0])

    in_batches(paint, list(by_row))
    masks.notices += [*found_images.notices, *found_classes.notices]
    if weak := sum(not counts for _, counts in regions):
        masks.notices.append(f"Entries with a score of {MIN_SCORE} or less were left out: {weak:,}.")
    return masks


def _regions(data: bytes, name: str) -> Iterator[tuple[Reference, Reference, Rle, float | None]]:
    """A name wins over a number, and a document's own lists say what its numbers stand for."""
    entries: bytes | msgspec.Raw = data
    image_names: dict[Reference, Any] = {}
    class_names: dict[Reference, Any] = {}
    if data[:4096].lstrip().startswith(b"{"):
        entries, image_names, class_names, _ = open_document(data, name)
    for count, regions in decode_list(
        entries, msgspec.json.Decoder(list[_Region], strict=False).decode, name
    ):
        for number, region in enumerate(regions, count + 1):
            place = f"{name}, entry {number:,}"
            if number > MAX_REGIONS:
                raise Refused(f"{name} has over {MAX_REGIONS:,} entries. Send one for each image and class.")
            if not isinstance(region.segmentation, Rle):
                cause = "a polygon" if region.segmentation else "missing"
                raise Refused(f"{place}: its run-length `segmentation` is {cause}. Write each as {_EXAMPLE}.")
            image = region.file_name or _resolved(region.image_id, image_names, place, "image_id")
            category = region.category_name or _resolved(
                region.category_id, class_names, place, "category_id"
            )
            yield image, category, region.segmentation, region.score


def _resolved(reference: Reference | None, names: dict[Reference, Any], place: str, key: str) -> Reference:
    if reference is None:
        raise Refused(f"{place}: there is no {key}. Write each as {_EXAMPLE}.")
    if names and isinstance(reference, int) and reference not in names:
        raise Refused(f"{place}: the {key} {quoted(reference)} is not in the file's own list. Add it there.")
    resolved: Reference = names.get(reference, reference)
    return resolved
