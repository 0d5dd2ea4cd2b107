"""The figures of slices and their intervals, from 31 balanced halves of each slice.

The figure of a random half differs from the slice's as much as the slice's does from the truth. Halves that
are balanced show this with few weightings, and each is worked out on the slice's own images alone.
"""

import functools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from evaluator.board_figures import BoardFigures, with_evidence_of_mean, with_mean
from evaluator.score_intervals import (
    Floats,
    Z,
    hull,
    known_mean,
    mean_square,
    share_intervals,
    student,
    widened,
)
from evaluator.slices import MIN_HIDDEN_LABELS, ImageGroup
from evaluator.weighted_sums import ratio

_LOTS = 31
_HALVES = (np.bitwise_count(np.arange(1, _LOTS + 1)[:, None] & np.arange(_LOTS + 1)) % 2 == 0).astype("f4")
"""Weights by lot, from a Hadamard matrix: first the whole, then the halves."""
_SEED = 21
_OPEN_STEPS, _HIDDEN_STEPS = 10_000, 100


def slice_figures(
    board: BoardFigures, groups: Sequence[ImageGroup], hidden_dispersion: Floats | None
) -> tuple[Floats, Floats]:
    """Values and intervals, by row of the board, metric and slice.

    For hidden labels, pass the `dispersion` of the whole's figures as the scorecard shows them.
    """
    figures, evidence, units = (
        np.stack(parts, axis=axis)
        for parts, axis in zip(
            zip(*(_measure(board, group) for group in groups), strict=True), (2, 2, 0), strict=True
        )
    )
    if hidden_dispersion is not None:
        label_counts = np.stack([board.label_counts(group.mask) for group in groups], axis=1)
        figures = np.where((label_counts >= MIN_HIDDEN_LABELS)[:, None, :, None], figures, np.nan)
        evidence = 2 ** np.rint(np.log2(evidence))
    values = with_mean(figures[..., 0])
    evidence = with_evidence_of_mean(evidence, figures[..., 0])
    intervals = _from_halves(values, figures[..., 1:], evidence, units)
    intervals = widened(intervals, _OPEN_STEPS if hidden_dispersion is None else _HIDDEN_STEPS)
    for at, group in enumerate(groups):
        if group.step and hidden_dispersion is not None:
            values[..., at] = (np.rint(values[..., at] / group.step) * group.step).round(2)
            intervals[:, :, at] = _from_rounded(
                values[..., at], group.step, evidence[..., at], hidden_dispersion
            )
    intervals[:, :, units < 2] = np.nan
    return values, intervals


def dispersion(values: Floats, intervals: Floats, evidence: Floats) -> Floats:
    """The variance that the intervals stand for, as a share of the most that such a fraction can have."""
    variances = ((intervals[..., 1] - intervals[..., 0]) / (2 * Z)) ** 2
    return np.fmin(ratio(variances * evidence, values * (1 - values)), 1)


def _measure(board: BoardFigures, group: ImageGroup) -> tuple[Floats, Floats, int]:
    """The figures of the whole slice and of its halves, their evidence, and the number of sampling units."""
    rows = np.flatnonzero(group.mask)
    _, first_rows, units = np.unique(board.units[rows], return_index=True, return_inverse=True)
    lots = _lots(len(first_rows))[first_rows.argsort().argsort()[units]]
    return board.by_class(_HALVES.take(lots, axis=0), rows), board.evidence(rows), len(first_rows)


@functools.lru_cache(maxsize=512)
def _lots(units: int) -> NDArray[np.uint8]:
    """Dealt at random: in turn, alike neighbours would fall into different lots and hide the spread."""
    return (np.random.PCG64(_SEED).random_raw(units).argsort() % _LOTS).astype(np.uint8)


def _from_halves(values: Floats, halves: Floats, evidence: Floats, units: NDArray[np.int64]) -> Floats:
    """AP is too high on few images, by about as much as it rises again on half of them."""
    deviations = halves - values[1:, ..., None]
    # A half that lacks a class tells nothing of it, and must not shift the mean by leaving it out.
    deviations = with_mean(np.where(np.isnan(deviations), 0 * values[1:, ..., None], deviations))
    bias = known_mean(deviations)
    reaches = student(np.clip(units, 2, _LOTS) - 1) * np.sqrt(mean_square(deviations - bias[..., None]))
    return hull(share_intervals(np.clip(values - bias, 0, 1), reaches, evidence), values[..., None])


def _from_rounded(values: Floats, step: float, evidence: Floats, dispersion: Floats) -> Floats:
    """Uses none of the slice's outcomes but the rounded values, so it cannot give away the exact ones."""
    ends = np.clip([values - step / 2, values + step / 2], 0, 1)
    lower, upper = share_intervals(ends, Z * np.sqrt(dispersion * ends * (1 - ends) / evidence), evidence)
    return widened(np.stack([lower[..., 0], upper[..., 1]], axis=-1), _HIDDEN_STEPS)
