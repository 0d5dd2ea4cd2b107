"""Sums over images under many weightings at once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from evaluator.compiled import kernel
from evaluator.tracks.protocol import Weights


def weighted_sums(values: NDArray[Any], weights: Weights) -> NDArray[np.float64]:
    """Sums away the first axis of `values`, a row per image, and adds a last axis with a sum per weighting.

    Unlike a matrix product, it adds in a fixed order: an image of weight 0 cannot change the last digit.
    """
    columns = np.require(values.reshape(len(values), -1), np.float64, ["C", "W"])
    sums = np.zeros((columns.shape[1], weights.shape[1]))
    _add_rows(columns, np.require(weights, np.float32, ["C", "W"]), sums)
    return sums.reshape(*values.shape[1:], weights.shape[1])


def ratio(part: NDArray[Any], whole: NDArray[Any]) -> NDArray[np.float64]:
    """NaN where the whole is 0."""
    shares: NDArray[np.float64] = part / np.where(whole > 0, whole, np.nan)
    return shares


@kernel
def _add_rows(values: NDArray[np.float64], weights: Weights, sums: NDArray[np.float64]) -> None:
    for row in range(values.shape[0]):
        for column in range(values.shape[1]):
            value = values[row, column]
            if value != 0:
                for weighting in range(weights.shape[1]):
                    sums[column, weighting] += value * weights[row, weighting]
