"""95% intervals that hold for few objects and near the ends of the range.

Resampling knows only the failures that occurred: where eight balls of eight were found, it feigns certainty.
Like Wilson's interval, these also allow for the failures, or successes, that so few objects may have missed.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from evaluator.resampling import resample
from evaluator.splits.selection import sampling_units
from evaluator.splits.split import Images
from evaluator.tracks.protocol import Mask, Weights
from evaluator.weighted_sums import ratio, weighted_sums

Floats = NDArray[np.float64]

Z = 1.96
"""How many standard errors a 95% interval reaches."""
_FEWEST_DISTANCES = 3


def share_intervals(values: Floats, reaches: Floats, evidence: Floats) -> Floats:
    """Of fractions, as a last axis of low and high. A reach is half the width that the spread suggests.

    An end lies where so many outright failures, or successes, are mixed in that the value is just within
    reach of the mixture. For independent objects that either fail or succeed, this is Wilson's interval.
    """
    unseen = ratio(np.asarray(Z**2), evidence)

    def shift(room: Floats) -> Floats:
        linear = unseen * room**2 - reaches**2
        root = np.sqrt(linear**2 + 4 * (1 + unseen) * (reaches * room) ** 2)
        return (linear + root) / (2 * (1 + unseen) * np.maximum(room, np.spacing(1)))

    return np.clip(np.stack([values - shift(values), values + shift(1 - values)], axis=-1), 0, 1)


def count_intervals(counts: Floats, reaches: Floats) -> Floats:
    """The score interval of a Poisson count, wider if the spread shows that its events come in bunches."""
    stretch = np.maximum(reaches**2 / np.maximum(counts, 1), Z**2)
    middle, half = counts + stretch / 2, np.sqrt(stretch * counts + stretch**2 / 4)
    return np.stack([middle - half, middle + half], axis=-1)


def distance_intervals(means: Floats, reaches: Floats, evidence: Floats) -> Floats:
    """Of means of distances, which are skewed upward: Student's interval on a logarithmic scale."""
    freedom = np.where(evidence >= _FEWEST_DISTANCES, evidence - 1, np.nan)
    factor = np.exp(
        reaches / np.maximum(means, np.spacing(1)) * student(freedom) / Z * np.sqrt(evidence / freedom)
    )
    return np.stack([means / factor, means * factor], axis=-1)


def student(freedom: NDArray[Any]) -> Floats:
    """What takes the place of Z where the spread is itself estimated: Student's t, to within 2%."""
    return np.polyval([5.3, 0, 3, 2.4, Z], 1 / freedom).astype(float)


def mean_square(deviations: Floats) -> Floats:
    """Along the last axis, of those that are not NaN."""
    return known_mean(deviations**2)


def known_mean(values: Floats, axis: int = -1) -> Floats:
    """As `nanmean`, without a warning where all are NaN."""
    known = ~np.isnan(values)
    return ratio(np.where(known, values, 0).sum(axis=axis), known.sum(axis=axis))


def reaches_of(observed: Floats, resampled: Floats) -> Floats:
    return Z * np.sqrt(mean_square(resampled - observed[..., None]))


def evidence_of(stakes: NDArray[Any], units: NDArray[np.int64]) -> Floats:
    """How many independent objects a figure is worth if all those of an image or a recording go one way.

    `stakes` has a row per image with the weight that it has in each figure, and `units` its sampling unit.
    This is Kish's effective sample size.
    """
    order = np.argsort(units, kind="stable")
    starts = np.flatnonzero(np.diff(units[order], prepend=-1))
    if len(starts) < len(units):
        stakes = np.add.reduceat(stakes[order], starts, dtype=float)
    squares = np.einsum("i...,i...->...", stakes, stakes, dtype=float)
    return ratio(np.einsum("i...->...", stakes, dtype=float) ** 2, squares)


def rates_with_intervals(images: Images, mask: Mask, tallies: Floats) -> tuple[Floats, Floats]:
    """Parts over wholes among the masked images. `tallies` is by image, then part or whole, then anything."""

    def rates(weights: Weights) -> Floats:
        return ratio(*weighted_sums(tallies, weights))

    values = rates(mask[:, None].astype(np.float32))[..., 0]
    evidence = evidence_of(tallies[mask, 1], sampling_units(images)[mask])
    return values, share_intervals(values, reaches_of(values, resample(images, mask, rates)), evidence)


def hull(first: Floats, second: Floats) -> Floats:
    """The intervals that span both."""
    return np.stack([np.minimum(first, second)[..., 0], np.maximum(first, second)[..., 1]], axis=-1)


def widened(intervals: Floats, steps: float) -> Floats:
    """Outward, to multiples of 1 / steps."""
    scaled = (intervals * steps).round(9)
    return np.stack([np.floor(scaled[..., 0]) / steps, np.ceil(scaled[..., 1]) / steps], axis=-1)
