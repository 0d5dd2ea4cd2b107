"""How close skeletons are to labels: COCO's object keypoint similarity, and the reach of PCK."""

import math

import numpy as np
from numpy.typing import NDArray

from evaluator.compiled import kernel
from evaluator.matching import Pairs
from evaluator.splits.keypoint_labels import KeypointLabels

REACH = 0.2
"""A keypoint is correct within this share of the diagonal of its robot's box."""
_EPSILON = float(np.spacing(1))
_NEGLIGIBLE = 40.0
"""Beyond this exponent a keypoint adds less than the last bit of a sum that could reach a threshold."""

Floats = NDArray[np.float64]


def similarities(pairs: Pairs, points: Floats, labels: KeypointLabels) -> Floats:
    """The OKS of each pair."""
    values, variances = np.empty(len(pairs.label_rows)), (2 * labels.sigmas) ** 2
    labelled = labels.points, labels.visibility, labels.class_rows, labels.boxes, labels.areas
    _measure(pairs.prediction_rows, pairs.label_rows, points, *labelled, variances, values)
    return values


def within_reach(
    rows: NDArray[np.int64], label_rows: NDArray[np.int64], points: Floats, labels: KeypointLabels
) -> NDArray[np.bool_]:
    """By pair and keypoint, whether it is labelled and correct."""
    reaches = REACH * np.hypot(labels.boxes[:, 2], labels.boxes[:, 3])
    correct = np.empty((len(rows), points.shape[1]), bool)
    _mark_correct(rows, label_rows, points, labels.points, labels.visibility, reaches**2, correct)
    return correct


@kernel
def _measure(
    rows: NDArray[np.int64],
    label_rows: NDArray[np.int64],
    points: Floats,
    label_points: Floats,
    visibility: NDArray[np.uint8],
    class_rows: NDArray[np.int32],
    boxes: Floats,
    areas: Floats,
    variances: Floats,
    values: Floats,
) -> None:
    """In pycocotools' order of operations. A label with no point is its box, three times as wide and high."""
    count = points.shape[1]
    for pair, label in enumerate(label_rows):
        row, labelled, total = rows[pair], 0, 0.0
        for point in range(count):
            labelled += visibility[label, point] > 0
        left, top, width, height = boxes[label, 0], boxes[label, 1], boxes[label, 2], boxes[label, 3]
        for point in range(count):
            x, y = points[row, point, 0], points[row, point, 1]
            if not labelled:
                across = max(0.0, left - width - x) + max(0.0, x - (left + width * 2))
                down = max(0.0, top - height - y) + max(0.0, y - (top + height * 2))
            elif visibility[label, point]:
                across, down = x - label_points[label, point, 0], y - label_points[label, point, 1]
            else:
                continue
            squared, variance = across * across + down * down, variances[class_rows[label], point]
            if squared <= 2 * _NEGLIGIBLE * variance * (areas[label] + _EPSILON):
                total += math.exp(-(squared / variance / (areas[label] + _EPSILON) / 2))
        values[pair] = total / (labelled or count)


@kernel
def _mark_correct(
    rows: NDArray[np.int64],
    label_rows: NDArray[np.int64],
    points: Floats,
    label_points: Floats,
    visibility: NDArray[np.uint8],
    squared_reaches: Floats,
    correct: NDArray[np.bool_],
) -> None:
    for pair, label in enumerate(label_rows):
        for point in range(points.shape[1]):
            across = points[rows[pair], point, 0] - label_points[label, point, 0]
            down = points[rows[pair], point, 1] - label_points[label, point, 1]
            is_close = across * across + down * down <= squared_reaches[label]
            correct[pair, point] = is_close & (visibility[label, point] > 0)
