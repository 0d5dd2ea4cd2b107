"""Which images to keep: those that pruning picks, and those that the autoencoder cannot reconstruct."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from curation.pruning import Doubles, Pruning, Singles, prune, prune_to_count
from evaluator.errors import Refused


class Selection(NamedTuple):
    pruning: Pruning
    errors: Doubles
    error_limit: float
    distance: float
    """Every dropped image is at most this far from a kept one."""
    given: int
    """The first so many images are an earlier selection. They stand for others, and are not kept again."""

    @property
    def is_outlier(self) -> NDArray[np.bool_]:
        return _outliers(self.errors, self.error_limit, self.given)

    @property
    def is_kept(self) -> NDArray[np.bool_]:
        is_kept = self.pruning.is_picked | self.is_outlier
        is_kept[: self.given] = False
        return is_kept


def select_by_distance(
    latents: Singles, errors: Doubles, distance: float, *, sigmas: float, seed: int, given: int = 0
) -> Selection:
    pruning = prune(latents, distance, np.random.default_rng(seed).permutation(len(latents)), given)
    return Selection(pruning, errors, _error_limit(errors, sigmas), distance, given)


def select_by_count(
    latents: Singles, errors: Doubles, count: int, *, sigmas: float, seed: int, given: int = 0
) -> Selection:
    limit = _error_limit(errors, sigmas)
    is_outlier = _outliers(errors, limit, given)
    if (outliers := int(is_outlier.sum())) >= count:
        enough = (np.sort(errors[given:])[-1 - count // 4] - errors.mean()) / errors.std()
        raise Refused(
            f"{outliers:,} images are kept for their reconstruction error alone, which leaves no room in "
            f"--count {count}. Ask for more, or give --sigmas {math.floor(enough * 100 + 1) / 100}, with "
            "which they take a quarter at most. The network will not be trained again."
        )
    first = int(np.random.default_rng(seed).integers(len(latents)))
    pruning = prune_to_count(latents, count, first, is_outlier, given)
    return Selection(pruning, errors, limit, float(pruning.distances[~is_outlier].max()), given)


def _outliers(errors: Doubles, limit: float, given: int) -> NDArray[np.bool_]:
    return (errors > limit) & (np.arange(len(errors)) >= given)


def _error_limit(errors: Doubles, sigmas: float) -> float:
    # Rounding can put the mean of equal errors below them all.
    return float(max(errors.mean() + sigmas * errors.std(), errors.min()))
