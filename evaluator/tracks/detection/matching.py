"""COCO's greedy matching of detections to labels, at all ten overlaps in one pass."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaluator.compiled import kernel
from evaluator.predictions.detections import Detections
from evaluator.splits.object_labels import ObjectLabels

OVERLAPS = np.linspace(0.5, 0.95, 10)
MAX_DETECTIONS = 100
"""Per image and class."""
_MAX_AREA = 1e10
"""pycocotools ignores an unmatched detection that is larger."""


class Ranking(NamedTuple):
    """The detections that count for AP: by class, then best first, ties by image and then as in the file.

    `hits` and `ignored` have a bit per overlap, the lowest for 0.50.
    """

    class_starts: NDArray[np.int64]
    detection_rows: NDArray[np.int64]
    image_rows: NDArray[np.int32]
    hits: NDArray[np.uint16]
    ignored: NDArray[np.uint16]
    """Neither right nor wrong, as in a crowd."""
    label_rows: NDArray[np.int32]
    """The label found at overlap 0.50, or -1."""


class Neighbours(NamedTuple):
    """For some boxes, the labels of their images that they overlap most."""

    own_overlap: NDArray[np.float64]
    """With a label of the box's own class."""
    other_overlap: NDArray[np.float64]
    other_class: NDArray[np.int32]


def cell_starts(cells: NDArray[np.int64], count: int) -> NDArray[np.int64]:
    """Where each cell begins once `cells` is sorted, and where the last one ends."""
    return np.concatenate([[0], np.bincount(cells, minlength=count).cumsum()])


def cells_of(objects: ObjectLabels | Detections, classes: int) -> NDArray[np.int64]:
    """A number for each object's image and class."""
    return objects.image_rows.astype(np.int64) * classes + objects.class_rows


def rank(
    labels: ObjectLabels, label_starts: NDArray[np.int64], detections: Detections, classes: int
) -> Ranking:
    cells = cells_of(detections, classes)
    both_sides = cells, detections.boxes, label_starts, labels.boxes, labels.crowd
    # Most detections are far from any label. That is quicker to find out in the order of the file.
    is_near = np.zeros(len(cells), bool)
    _mark_near(*both_sides, is_near)
    order = _order(detections)
    order = order[: _keep_best(order, cells[order], np.zeros(len(label_starts), np.int64))]
    hits, ignored = np.zeros((2, len(order)), np.uint16)
    label_rows = np.full(len(order), -1, np.int32)
    taken, overlaps = np.zeros(len(labels.boxes), np.uint16), np.empty(np.diff(label_starts).max())
    _match(np.flatnonzero(is_near[order]), order, *both_sides, taken, overlaps, hits, ignored, label_rows)
    class_starts = np.searchsorted(detections.class_rows[order], np.arange(classes + 1, dtype=np.int32))
    return Ranking(class_starts, order, detections.image_rows[order], hits, ignored, label_rows)


def _order(detections: Detections) -> NDArray[np.int64]:
    """Sorts twice without regard to ties, which numpy does many times faster than one stable sort."""
    count = len(detections)
    by_image = np.argsort(detections.image_rows, kind="stable")
    scores = -detections.scores[by_image]
    by_score = np.argsort(scores)
    scores = scores[by_score]
    levels = np.zeros(count, np.int64)
    np.cumsum(scores[1:] != scores[:-1], out=levels[1:])
    bits = count.bit_length()
    keys = detections.class_rows[by_image][by_score].astype(np.int64) << 2 * bits | levels << bits | by_score
    keys.sort()
    order: NDArray[np.int64] = by_image[keys & (1 << bits) - 1]
    return order


@kernel
def _overlap(
    boxes: NDArray[np.float64], row: int, label_boxes: NDArray[np.float64], label: int, crowd: bool
) -> float:
    """In pycocotools' order of operations, since the last bit decides at a threshold."""
    x, y, width, height = boxes[row, 0], boxes[row, 1], boxes[row, 2], boxes[row, 3]
    left, top = label_boxes[label, 0], label_boxes[label, 1]
    across, down = label_boxes[label, 2], label_boxes[label, 3]
    shared_width = min(x + width, left + across) - max(x, left)
    shared_height = min(y + height, top + down) - max(y, top)
    if shared_width <= 0 or shared_height <= 0:
        return 0.0
    shared = shared_width * shared_height
    overlap: float = shared / (width * height if crowd else width * height + across * down - shared)
    return overlap


@kernel
def _mark_near(
    cells: NDArray[np.int64],
    boxes: NDArray[np.float64],
    label_starts: NDArray[np.int64],
    label_boxes: NDArray[np.float64],
    crowd: NDArray[np.bool_],
    is_near: NDArray[np.bool_],
) -> None:
    """Marks the detections that may turn out to be anything but wrong."""
    for row in range(len(cells)):
        is_near[row] = boxes[row, 2] * boxes[row, 3] > _MAX_AREA
        for label in range(label_starts[cells[row]], label_starts[cells[row] + 1]):
            is_near[row] |= _overlap(boxes, row, label_boxes, label, crowd[label]) >= OVERLAPS[0]


@kernel
def _keep_best(order: NDArray[np.int64], ranked_cells: NDArray[np.int64], counts: NDArray[np.int64]) -> int:
    """Moves the detections within the limit to the front, and returns how many they are."""
    kept = 0
    for position in range(len(order)):
        order[kept] = order[position]
        kept += counts[ranked_cells[position]] < MAX_DETECTIONS
        counts[ranked_cells[position]] += 1
    return kept


@kernel
def _match(
    positions: NDArray[np.int64],
    order: NDArray[np.int64],
    cells: NDArray[np.int64],
    boxes: NDArray[np.float64],
    label_starts: NDArray[np.int64],
    label_boxes: NDArray[np.float64],
    crowd: NDArray[np.bool_],
    taken: NDArray[np.uint16],
    overlaps: NDArray[np.float64],
    hits: NDArray[np.uint16],
    ignored: NDArray[np.uint16],
    label_rows: NDArray[np.int32],
) -> None:
    """Each detection in turn takes the closest free label, the last of equals, or failing that a crowd."""
    for position in positions:
        row = order[position]
        first, end = label_starts[cells[row]], label_starts[cells[row] + 1]
        for label in range(first, end):
            overlaps[label - first] = _overlap(boxes, row, label_boxes, label, crowd[label])
        for level, needed in enumerate(OVERLAPS):
            best, bit = -1, 1 << level
            for label in range(first, end):
                if crowd[label] and best >= 0:
                    break
                if not taken[label] & bit and overlaps[label - first] >= needed:
                    needed, best = overlaps[label - first], label
            if best >= 0 and not crowd[best]:
                hits[position] |= bit
                taken[best] |= bit
                if level == 0:
                    label_rows[position] = best
            elif best >= 0 or boxes[row, 2] * boxes[row, 3] > _MAX_AREA:
                ignored[position] |= bit


def neighbours(
    labels: ObjectLabels,
    image_starts: NDArray[np.int64],
    image_rows: NDArray[np.int32],
    class_rows: NDArray[np.int32],
    boxes: NDArray[np.float64],
) -> Neighbours:
    found = Neighbours(np.zeros(len(boxes)), np.zeros(len(boxes)), np.zeros(len(boxes), np.int32))
    _find_neighbours(
        image_rows, class_rows, boxes, image_starts, labels.class_rows, labels.boxes, labels.crowd, found
    )
    return found


@kernel
def _find_neighbours(
    image_rows: NDArray[np.int32],
    class_rows: NDArray[np.int32],
    boxes: NDArray[np.float64],
    image_starts: NDArray[np.int64],
    label_classes: NDArray[np.int32],
    label_boxes: NDArray[np.float64],
    crowd: NDArray[np.bool_],
    found: Neighbours,
) -> None:
    own_overlap, other_overlap, other_class = found
    for row in range(len(boxes)):
        for label in range(image_starts[image_rows[row]], image_starts[image_rows[row] + 1]):
            if crowd[label]:
                continue
            overlap = _overlap(boxes, row, label_boxes, label, crowd[label])
            if label_classes[label] == class_rows[row]:
                own_overlap[row] = max(own_overlap[row], overlap)
            elif overlap > other_overlap[row]:
                other_overlap[row], other_class[row] = overlap, label_classes[label]
