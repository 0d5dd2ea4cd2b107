"""The 14-point skeleton, and the sequence of them that a model gets."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from evaluator.skeletons import NAO_KEYPOINTS, NAO_LIMBS

POINTS = NAO_KEYPOINTS[:14]
"""Without the eyes and ears."""
LIMBS = tuple(limb for limb in NAO_LIMBS if max(limb) < len(POINTS))
"""Each leads away from the neck."""
FRAMES = 30
LEAST_SHARE = 0.8

Clip = NDArray[np.float32]
"""Frames × points × (x, y, score). A missing point is all zeros."""


def usable_skeletons(skeletons: NDArray[Any]) -> NDArray[np.bool_]:
    """Which of them, of 14 or 18 points, have at least 80% of the 14."""
    is_usable: NDArray[np.bool_] = _found(skeletons).sum(axis=1) >= LEAST_SHARE * len(POINTS)
    return is_usable


def as_clip(skeletons: NDArray[Any]) -> Clip:
    """The usable skeletons, repeated or thinned evenly to 30. Without any, the clip is all zeros."""
    kept = skeletons[usable_skeletons(skeletons), : len(POINTS)]
    if not len(kept):
        return np.zeros((FRAMES, len(POINTS), 3), np.float32)
    kept = kept[(2 * np.arange(FRAMES) + 1) * len(kept) // (2 * FRAMES)]
    return np.where(_found(kept)[..., None], kept, 0).astype(np.float32)


def _found(skeletons: NDArray[Any]) -> NDArray[np.bool_]:
    points = skeletons[:, : len(POINTS)]
    is_found: NDArray[np.bool_] = (points[..., 2] > 0) & ~np.isnan(points[..., :2]).any(axis=2)
    return is_found
