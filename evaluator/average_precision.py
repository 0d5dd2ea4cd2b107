"""COCO's average precision of a ranked list, under many weightings of the images at once."""

import numpy as np
from numpy.typing import NDArray

from evaluator.compiled import kernel
from evaluator.tracks.protocol import Weights

LEVELS = 10
"""How many overlap thresholds there are."""
_EPSILON = float(np.spacing(1))


def average_precisions(
    image_rows: NDArray[np.int32],
    hits: NDArray[np.uint16],
    ignored: NDArray[np.uint16],
    label_counts: NDArray[np.float64],
    weights: Weights,
) -> NDArray[np.float64]:
    """One class's AP by overlap threshold and weighting, NaN without labels.

    The first three arguments have a row per detection, best first, and `hits` and `ignored` a bit per
    threshold. `label_counts` has the weighted number of labels. A weight repeats a detection in place.
    """
    marked = np.flatnonzero(hits | ignored)
    columns = weights.shape[1]
    seen, ranks = np.zeros(columns, np.float32), np.empty((np.count_nonzero(hits), columns), np.float32)
    found, skipped, areas = np.zeros((3, LEVELS, columns))
    best, steps = np.zeros((2, columns))
    ranked = image_rows, hits, ignored, marked, weights
    _count_up(*ranked, seen, ranks, found, skipped)
    _integrate(*ranked, ranks, found, skipped, np.maximum(label_counts, 1), best, steps, areas)
    return np.where(label_counts > 0, areas / 101, np.nan)


@kernel
def _count_up(
    image_rows: NDArray[np.int32],
    hits: NDArray[np.uint16],
    ignored: NDArray[np.uint16],
    marked: NDArray[np.int64],
    weights: Weights,
    seen: NDArray[np.float32],
    ranks: NDArray[np.float32],
    found: NDArray[np.float64],
    skipped: NDArray[np.float64],
) -> None:
    """Gives each hit its weighted rank, and totals the hits and the ignored per threshold."""
    columns = weights.shape[1]
    start, hit = 0, 0
    for row in marked:
        for passed in range(start, row + 1):
            image = image_rows[passed]
            for column in range(columns):
                seen[column] += weights[image, column]
        start = row + 1
        if hits[row]:
            for column in range(columns):
                ranks[hit, column] = seen[column]
            hit += 1
        image = image_rows[row]
        for level in range(len(found)):
            if hits[row] >> level & 1:
                for column in range(columns):
                    found[level, column] += weights[image, column]
            elif ignored[row] >> level & 1:
                for column in range(columns):
                    skipped[level, column] += weights[image, column]


@kernel
def _steps_reached(recall: float) -> float:
    """How many of the recall steps 0.01, 0.02, … 1 are reached, rounded as in `linspace(0, 1, 101)`."""
    nearest: float = np.rint(recall * 100)
    return nearest if recall >= nearest * 0.01 else nearest - 1


@kernel
def _integrate(
    image_rows: NDArray[np.int32],
    hits: NDArray[np.uint16],
    ignored: NDArray[np.uint16],
    marked: NDArray[np.int64],
    weights: Weights,
    ranks: NDArray[np.float32],
    found: NDArray[np.float64],
    skipped: NDArray[np.float64],
    label_counts: NDArray[np.float64],
    best: NDArray[np.float64],
    steps: NDArray[np.float64],
    areas: NDArray[np.float64],
) -> None:
    """Walks up from the worst hit, and gives each recall step the best precision at or below it."""
    columns = weights.shape[1]
    for level in range(len(found)):
        for column in range(columns):
            best[column] = 0
            steps[column] = _steps_reached(found[level, column] / label_counts[column])
        hit = len(ranks)
        for mark in range(len(marked) - 1, -1, -1):
            row = marked[mark]
            hit -= hits[row] != 0
            image = image_rows[row]
            if hits[row] >> level & 1:
                for column in range(columns):
                    counted = ranks[hit, column] - skipped[level, column]
                    precision = found[level, column] / (counted + _EPSILON)
                    envelope = precision if precision > best[column] else best[column]
                    before = found[level, column] - weights[image, column]
                    steps_before = _steps_reached(before / label_counts[column])
                    areas[level, column] += (steps[column] - steps_before) * envelope
                    best[column], found[level, column], steps[column] = envelope, before, steps_before
            elif ignored[row] >> level & 1:
                for column in range(columns):
                    skipped[level, column] -= weights[image, column]
        for column in range(columns):
            areas[level, column] += best[column]  # The step at recall 0.
