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
    count = len(detections)
    ranking = Ranking(
        np.zeros(classes + 1, np.int64),
        _order(detections),
        np.empty(count, np.int32),
        np.empty(count, np.uint16),
        np.empty(count, np.uint16),
        np.empty(count, np.int32),
    )
    taken = np.zeros(len(labels.boxes), np.uint16)
    seen = np.zeros(len(label_starts), np.uint8)
    overlaps = np.empty(np.diff(label_starts).max())
    kept = _match(
        *(detections.image_rows, detections.class_rows, detections.boxes),
        *(label_starts, labels.boxes, labels.crowd),
        *(taken, seen, overlaps),
        ranking,
    )
    return Ranking._make([ranking.class_starts.cumsum(), *(column[:kept] for column in ranking[1:])])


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
def _match(
    image_rows: NDArray[np.int32],
    class_rows: NDArray[np.int32],
    boxes: NDArray[np.float64],
    label_starts: NDArray[np.int64],
    label_boxes: NDArray[np.float64],
    crowd: NDArray[np.bool_],
    taken: NDArray[np.uint16],
    seen: NDArray[np.uint8],
    overlaps: NDArray[np.float64],
    ranking: Ranking,
) -> int:
    """Fills the ranking, dropping detections past the limit, and returns how many are left."""
    class_counts, order, ranked_images, ranked_hits, ranked_ignored, ranked_labels = ranking
    kept = 0
    for position in range(len(order)):
        row = order[position]
        cell = image_rows[row] * (len(class_counts) - 1) + class_rows[row]
        if seen[cell] == MAX_DETECTIONS:
            continue
        seen[cell] += 1
        first, end = label_starts[cell], label_starts[cell + 1]
        closest = 0.0
        for label in range(first, end):
            overlaps[label - first] = _overlap(boxes, row, label_boxes, label, crowd[label])
            closest = max(closest, overlaps[label - first])
        hits, ignored, found = 0, 0, -1
        for level in range(len(OVERLAPS)):
            needed, best, bit = OVERLAPS[level], -1, 1 << level
            if closest < needed:
                break
            for label in range(first, end):
                if crowd[label] and best >= 0 and not crowd[best]:
                    break
                if not taken[label] & bit and overlaps[label - first] >= needed:
                    needed, best = overlaps[label - first], label
            if best >= 0 and crowd[best]:
                ignored |= bit
            elif best >= 0:
                hits |= bit
                taken[best] |= bit
                found = best if level == 0 else found
        if boxes[row, 2] * boxes[row, 3] > _MAX_AREA:
            ignored = ~hits & (1 << len(OVERLAPS)) - 1
        order[kept], ranked_images[kept], ranked_labels[kept] = row, image_rows[row], found
        ranked_hits[kept], ranked_ignored[kept] = hits, ignored
        class_counts[class_rows[row] + 1] += 1
        kept += 1
    return kept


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
