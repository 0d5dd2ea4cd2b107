"""How boxes overlap their labels, and the ranking that follows."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaluator.compiled import kernel
from evaluator.matching import OVERLAPS, Matches, Ranking, best_first, cells_of, match, pairs_of
from evaluator.predictions.detections import Detections
from evaluator.splits.object_labels import ObjectLabels

MAX_DETECTIONS = 100
"""Per image and class."""
_MAX_AREA = 1e10
"""pycocotools ignores an unmatched detection that is larger."""


class Neighbours(NamedTuple):
    """For some boxes, the labels of their images that they overlap most."""

    own_overlap: NDArray[np.float64]
    """With a label of the box's own class."""
    other_overlap: NDArray[np.float64]
    other_class: NDArray[np.int32]


def rank(
    labels: ObjectLabels, label_starts: NDArray[np.int64], detections: Detections, classes: int
) -> Ranking:
    cells = cells_of(detections, classes)
    # Most detections are far from any label. That is quicker to find out in the order of the file.
    is_near = np.zeros(len(cells), bool)
    _mark_near(cells, detections.boxes, label_starts, labels.boxes, labels.crowd, OVERLAPS[0], is_near)
    order = best_first(detections, cells, MAX_DETECTIONS)
    near = np.flatnonzero(is_near[order])
    pairs = pairs_of(order[near], cells, label_starts)
    overlaps = np.empty(len(pairs.label_rows))
    _measure(pairs.prediction_rows, pairs.label_rows, detections.boxes, labels.boxes, labels.crowd, overlaps)
    found = match(pairs, overlaps, labels.crowd, labels.crowd)
    is_huge = detections.boxes[order[near], 2:].prod(axis=1) > _MAX_AREA
    found.ignored[is_huge] = found.hits[is_huge] ^ (1 << len(OVERLAPS)) - 1
    matches = Matches.none(len(order))
    matches.hits[near], matches.ignored[near], matches.label_rows[near] = found
    return Ranking.of(detections, order, matches, classes)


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
    least: float,
    is_near: NDArray[np.bool_],
) -> None:
    """Marks the detections that may turn out to be anything but wrong."""
    for row in range(len(cells)):
        is_near[row] = boxes[row, 2] * boxes[row, 3] > _MAX_AREA
        for label in range(label_starts[cells[row]], label_starts[cells[row] + 1]):
            is_near[row] |= _overlap(boxes, row, label_boxes, label, crowd[label]) >= least


@kernel
def _measure(
    rows: NDArray[np.int64],
    label_rows: NDArray[np.int64],
    boxes: NDArray[np.float64],
    label_boxes: NDArray[np.float64],
    crowd: NDArray[np.bool_],
    overlaps: NDArray[np.float64],
) -> None:
    for pair, label in enumerate(label_rows):
        overlaps[pair] = _overlap(boxes, rows[pair], label_boxes, label, crowd[label])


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
