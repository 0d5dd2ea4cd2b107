"""Fingerprints of predictions that have a place in an image."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from evaluator.matching import ScoredObjects

_HASH_PIXELS = 8
_HASHED = 4096


def coarse_hashes(predictions: ScoredObjects, places: NDArray[np.float64]) -> NDArray[np.uint64]:
    """Of the best-scored predictions, by image, class and rounded place. Rescaled scores change nothing."""
    best = np.argsort(-predictions.scores, kind="stable")[:_HASHED]
    rounded = np.floor(places[best] / _HASH_PIXELS).astype(np.int64)
    return np.unique(hash_rows((predictions.image_rows[best], predictions.class_rows[best], *rounded.T)))


def hash_rows(columns: Sequence[NDArray[Any]]) -> NDArray[np.uint64]:
    hashes = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        hashes = (hashes + column.astype(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(32)
    return hashes
