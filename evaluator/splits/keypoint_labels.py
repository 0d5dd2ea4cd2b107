"""The labels of a pose split: COCO keypoints, as columns."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from evaluator.errors import Refused
from evaluator.skeletons import NAO_LIMBS, NAO_SIGMAS, Limb, keypoint_key, nao_positions
from evaluator.splits.coco import Coordinate, coco_labels
from evaluator.splits.label_files import as_record
from evaluator.splits.split import ObjectClass, Split
from evaluator.text import quoted

MAX_KEYPOINTS = 256
_LARGEST_SIGMA = 0.5
_LARGEST_AREA = 1e10
"""pycocotools ignores a label that is larger."""

_Name = Annotated[str, msgspec.Meta(pattern=r"^\s*[^\x00-\x20][^\x00-\x1f]*$")]


class KeypointLabels(NamedTuple):
    """A row per label, by image and then by class, with the ignored last and otherwise as in the file."""

    image_rows: NDArray[np.int32]
    class_rows: NDArray[np.int32]
    boxes: NDArray[np.float64]
    areas: NDArray[np.float64]
    points: NDArray[np.float64]
    """By label, keypoint, and x or y."""
    visibility: NDArray[np.uint8]
    """By label and keypoint: 0 not labelled, 1 hidden, 2 in sight."""
    crowd: NDArray[np.bool_]
    ignored: NDArray[np.bool_]
    """A crowd, or an object with no labelled point."""
    sigmas: NDArray[np.float64]
    """By class and keypoint."""
    limbs: NDArray[np.int32]
    """Pairs of keypoints to join in pictures."""


class _Category(msgspec.Struct):
    id: int
    name: str
    keypoints: Annotated[list[_Name], msgspec.Meta(max_length=MAX_KEYPOINTS)] | None = None
    sigmas: list[float] | None = None
    skeleton: list[Limb] | None = None


class _Annotation(msgspec.Struct):
    keypoints: list[Coordinate] | None = None
    num_keypoints: int | None = None
    area: Annotated[float, msgspec.Meta(ge=0, le=_LARGEST_AREA)] | None = None


class _Document(msgspec.Struct):
    categories: list[_Category]
    annotations: list[_Annotation]


def keypoint_split(document: Mapping[str, Any], track: str) -> Split:
    """Categories without keypoints, such as a ball's, are left out with their labels."""
    images, all_classes, boxed = coco_labels(document)
    coco = as_record(document, _Document, "as COCO keypoint labels")
    categories = sorted((one for one in coco.categories if one.keypoints), key=lambda one: one.id)
    names = _shared_keypoints(categories)
    classes = tuple(ObjectClass(one.id, one.name.strip(), names) for one in categories)
    rows = {known.id: row for row, known in enumerate(classes)}
    class_rows = np.array([rows.get(all_classes[label.class_row].id, -1) for label in boxed], np.int32)
    kept = np.flatnonzero(class_rows >= 0).tolist()

    boxes = np.array([boxed[at].outline.box for at in kept], float).reshape(-1, 4)
    triples = np.array([_triples(coco.annotations[at], len(names), at) for at in kept], float)
    triples = triples.reshape(-1, len(names), 3)
    areas = np.array([coco.annotations[at].area or 0 for at in kept], float)
    crowd = np.array([boxed[at].crowd for at in kept], bool)
    ignored = crowd | ~triples[..., 2].any(axis=1)
    for position in np.flatnonzero(~ignored & (boxes[:, 2:].prod(axis=1) == 0)).tolist():
        raise Refused(
            f"annotations[{kept[position]}] has keypoints, but an empty `bbox`. Give it the robot's box: "
            "distances are measured against its size."
        )
    columns: list[NDArray[Any]] = [
        np.array([boxed[at].image_row for at in kept], np.int32),
        class_rows[kept],
        boxes,
        np.where(areas > 0, areas, boxes[:, 2] * boxes[:, 3]),
        triples[..., :2],
        triples[..., 2].astype(np.uint8),
        crowd,
        ignored,
    ]
    order = np.lexsort((ignored, columns[1], columns[0]))
    columns = [np.ascontiguousarray(column[order]) for column in columns]
    columns += [np.array([_sigmas(one, names) for one in categories]), _limbs(categories[0], names)]
    return Split(track, images, classes, KeypointLabels(*columns)._asdict())


def _shared_keypoints(categories: Sequence[_Category]) -> tuple[str, ...]:
    lists = {tuple(name.strip() for name in one.keypoints or ()) for one in categories}
    if not lists:
        raise Refused("no category lists its `keypoints`. Name them in `categories`, as COCO does.")
    if len(lists) > 1:
        raise Refused("the `categories` have different `keypoints`. Make a split for each skeleton.")
    [names] = lists
    if len({keypoint_key(name) for name in names}) < len(names):
        raise Refused("two of a category's `keypoints` have the same name. Give each its own.")
    return names


def _triples(annotation: _Annotation, count: int, position: int) -> list[float]:
    values = annotation.keypoints or [0] * (3 * count)
    if len(values) != 3 * count:
        raise Refused(
            f"annotations[{position}] has {len(values)} values in `keypoints`, but its category's {count} "
            f"points need {3 * count}. Give x, y and a visibility for each."
        )
    if not set(values[2::3]) <= {0, 1, 2}:
        raise Refused(
            f"annotations[{position}]: every third value of `keypoints` is a visibility. "
            "Write 0 (not labelled), 1 (hidden) or 2 (in sight)."
        )
    if annotation.num_keypoints is not None and bool(annotation.num_keypoints) != any(values[2::3]):
        raise Refused(
            f"annotations[{position}] has `num_keypoints` {annotation.num_keypoints}, but "
            f"{count - values[2::3].count(0)} labelled points. Correct or remove that number."
        )
    return values


def _sigmas(category: _Category, names: Sequence[str]) -> list[float]:
    subject = f"the category {quoted(category.name)}"
    if category.sigmas is None and (positions := nao_positions(names)):
        return [NAO_SIGMAS[position] for position in positions]
    if category.sigmas is None or len(category.sigmas) != len(names):
        raise Refused(
            f"{subject} needs {len(names)} `sigmas`, one for each keypoint. They say how exactly a point "
            "can be placed, from about 0.025 (an eye) to 0.107 (a hip). Only the NAO's 18 have a default."
        )
    if not all(0 < sigma <= _LARGEST_SIGMA for sigma in category.sigmas):
        raise Refused(
            f"{subject} has `sigmas` that are not above 0 and at most {_LARGEST_SIGMA}. "
            "They are often printed times ten: write 0.079 for .79."
        )
    return category.sigmas


def _limbs(category: _Category, names: Sequence[str]) -> NDArray[np.int32]:
    if not category.skeleton and (positions := nao_positions(names)):
        return np.array([[positions.index(end) for end in limb] for limb in NAO_LIMBS], np.int32)
    numbers = [number for limb in category.skeleton or () for number in limb]
    first = 0 if 0 in numbers else 1  # COCO counts from 1, and some tools from 0.
    if len(numbers) > 8 * len(names) or not all(0 <= number - first < len(names) for number in numbers):
        raise Refused(
            f"the `skeleton` of the category {quoted(category.name)} must list up to {4 * len(names)} pairs "
            f"of keypoints, numbered from 1 to {len(names)}. Correct it."
        )
    return np.array(numbers, np.int32).reshape(-1, 2) - np.int32(first)
