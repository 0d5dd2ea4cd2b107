"""COCO's average precision of ranked lists, under many weightings of the images at once."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from evaluator.compiled import kernel
from evaluator.tracks.protocol import Weights

LEVELS = 10
"""How many overlap thresholds there are."""
_EPSILON = float(np.spacing(1))
_POSITION, _PLACE, _HITS, _FLAGS = range(4)

Marks = NDArray[np.uint32]
"""A row for each of a class's detections that is a hit or ignored at any threshold. See the columns above."""
Runs = NDArray[np.uint32]
"""From row 1, the first and the last mark of each unbroken run of hits, or of ignored detections."""


def average_precisions(
    class_starts: NDArray[np.int64],
    image_rows: NDArray[np.int32],
    hits: NDArray[np.uint16],
    ignored: NDArray[np.uint16],
    places: NDArray[np.int32],
    label_counts: NDArray[np.float64],
    weights: Weights,
) -> NDArray[np.float64]:
    """AP by class, overlap threshold and weighting, NaN without labels.

    The detections lie class by class, best first, and `hits` and `ignored` have a bit per threshold. `places`
    gives each image's row of `weights`, or -1 to leave it out. A weight repeats a detection in place.
    `label_counts` has each class's weighted number of labels.
    """
    columns, flags = weights.shape[1], hits | ignored
    stretches = [slice(*ends) for ends in pairwise(class_starts.tolist())]
    room = 2 + max((np.count_nonzero(flags[own]) for own in stretches), default=0)
    rows, marks, runs = (np.empty(shape, np.uint32) for shape in (len(hits) + 1, (room, 4), (room, 2)))
    ranks, seen = np.empty((room, columns), np.float32), np.zeros((len(stretches), columns), np.float32)
    found, skipped, best, steps, areas = np.zeros((5, len(stretches), LEVELS, columns))
    labels = np.maximum(label_counts, 1)
    for at, own in enumerate(stretches):
        marked = _count_up(
            image_rows[own], hits[own], flags[own], places, weights, rows, seen[at], marks, ranks
        )
        totals = found[at], skipped[at], best[at], steps[at], areas[at]
        _integrate(marks[:marked], ranks, weights, labels[at], runs, *totals)
    return np.where(label_counts[:, None] > 0, areas / 101, np.nan)


@kernel
def _count_up(
    image_rows: NDArray[np.int32],
    hits: NDArray[np.uint16],
    flags: NDArray[np.uint16],
    places: NDArray[np.int32],
    weights: Weights,
    rows: NDArray[np.uint32],
    seen: NDArray[np.float32],
    marks: Marks,
    ranks: NDArray[np.float32],
) -> int:
    """Fills in the marks and their weighted ranks, and returns how many there are."""
    count = 0
    for row in range(len(image_rows)):
        rows[count] = row
        count += places[image_rows[row]] >= 0
    while count and not flags[rows[count - 1]]:
        count -= 1
    marked = 0
    for position in range(count):
        row = rows[position]
        place = places[image_rows[row]]
        for column in range(len(seen)):
            seen[column] += weights[place, column]
        if flags[row]:
            for column in range(len(seen)):
                ranks[marked, column] = seen[column]
            marks[marked, _POSITION], marks[marked, _PLACE] = position, place
            marks[marked, _HITS], marks[marked, _FLAGS] = hits[row], flags[row]
            marked += 1
    return marked


@kernel
def _find_runs(marks: Marks, level: int, runs: Runs) -> int:
    """Returns how many there are. It avoids branches, which the processor could not foresee here."""
    count, state_before, next_position = 0, 0, 0
    for mark in range(len(marks)):
        state = (marks[mark, _FLAGS] >> level & 1) + (marks[mark, _HITS] >> level & 1)
        runs[count + 1, 0] = mark
        count += (state != 0) & ((state != state_before) | (marks[mark, _POSITION] != next_position))
        runs[count * (state != 0), 1] = mark
        state_before, next_position = state, marks[mark, _POSITION] + 1
    return count


@kernel
def _steps_reached(recall: float) -> float:
    """How many of the recall steps 0.01, 0.02, … 1 are reached, rounded as in `linspace(0, 1, 101)`."""
    nearest: float = np.rint(recall * 100)
    return nearest if recall >= nearest * 0.01 else nearest - 1


@kernel
def _integrate(
    marks: Marks,
    ranks: NDArray[np.float32],
    weights: Weights,
    label_counts: NDArray[np.float64],
    runs: Runs,
    found: NDArray[np.float64],
    skipped: NDArray[np.float64],
    best: NDArray[np.float64],
    steps: NDArray[np.float64],
    areas: NDArray[np.float64],
) -> None:
    """Walks up from the worst hit, and gives each recall step the best precision at or below it.

    Precision only rises along a run of hits, so the end of each run is all that needs looking at.
    """
    columns = weights.shape[1]
    for level in range(len(found)):
        count = _find_runs(marks, level, runs)
        for run in range(1, count + 1):
            first, last, place = runs[run, 0], runs[run, 1], marks[runs[run, 0], _PLACE]
            totals = found if marks[first, _HITS] >> level & 1 else skipped
            for column in range(columns):
                totals[level, column] += ranks[last, column] - ranks[first, column] + weights[place, column]
        for column in range(columns):
            steps[level, column] = _steps_reached(found[level, column] / label_counts[column])
        for run in range(count, 0, -1):
            first, last, place = runs[run, 0], runs[run, 1], marks[runs[run, 0], _PLACE]
            if not marks[first, _HITS] >> level & 1:
                for column in range(columns):
                    skipped[level, column] -= (
                        ranks[last, column] - ranks[first, column] + weights[place, column]
                    )
                continue
            for column in range(columns):
                end, so_far = ranks[last, column], best[level, column]
                precision = found[level, column] / (end - skipped[level, column] + _EPSILON)
                envelope = precision if precision > so_far else so_far
                before = found[level, column] - (end - ranks[first, column] + weights[place, column])
                steps_before = _steps_reached(before / label_counts[column])
                areas[level, column] += (steps[level, column] - steps_before) * envelope
                best[level, column], found[level, column], steps[level, column] = (
                    envelope,
                    before,
                    steps_before,
                )
        for column in range(columns):
            areas[level, column] += best[level, column]  # The step at recall 0.
