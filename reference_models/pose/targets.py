"""The heatmaps and part affinity fields that the network learns to draw."""

import numpy as np
from numpy.typing import NDArray

from evaluator.skeletons import FIELD_LIMBS

Floats = NDArray[np.float32]

_PEAK_SIGMA = 0.875
"""In cells: seven pixels at a stride of eight."""
_LIMB_RADIUS = 1.0
_STARTS, _ENDS = np.array(FIELD_LIMBS).T


def maps_of(skeletons: Floats, columns: int, rows: int) -> tuple[Floats, Floats]:
    """Skeletons are by robot, keypoint and x or y, in cells, with NaN for an unlabelled point.

    Gives a heatmap per keypoint and one of the background, and an x and a y field per limb.
    """
    across = np.arange(0.5, columns, dtype=np.float32) - skeletons[..., 0, None, None]
    down = np.arange(0.5, rows, dtype=np.float32)[:, None] - skeletons[..., 1, None, None]
    spread = -0.5 / _PEAK_SIGMA**2
    peaks = np.fmax.reduce(np.exp(spread * across**2) * np.exp(spread * down**2), axis=0, initial=0)
    heatmaps = np.concatenate([peaks, 1 - peaks.max(axis=0, keepdims=True)])

    bones = skeletons[:, _ENDS] - skeletons[:, _STARTS]
    lengths = np.maximum(np.hypot(bones[..., 0], bones[..., 1]), 1e-6)[..., None, None]
    x, y = bones[..., 0, None, None] / lengths, bones[..., 1, None, None] / lengths
    across, down = across[:, _STARTS], down[:, _STARTS]
    along, aside = across * x + down * y, across * y - down * x
    on_limb = (np.abs(aside) <= _LIMB_RADIUS) & (np.abs(along - lengths / 2) <= lengths / 2 + _LIMB_RADIUS)
    shared_by = np.maximum(on_limb.sum(axis=0, dtype=np.float32), 1)
    fields = np.stack([np.where(on_limb, part, 0).sum(axis=0) / shared_by for part in (x, y)], axis=1)
    return heatmaps, fields.reshape(-1, rows, columns)
