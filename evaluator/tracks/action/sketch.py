"""A clip as a row of stick figures."""

import numpy as np

from evaluator.tracks.action.skeletons import FRAMES, LIMBS, Clip
from evaluator.tracks.protocol import BLANK_CANVAS, Shape

_MOMENTS = 5
_FILLED_SHARE = 0.8


def sketch_clip(clip: Clip, class_name: str) -> list[Shape]:
    """Left to right in time, all at one scale and on one ground."""
    moments = clip[np.linspace(0, FRAMES - 1, _MOMENTS).astype(int)].astype(float)
    if not moments.any():
        return []
    points = np.where(moments[..., 2:] > 0, moments[..., :2], np.nan)
    low, high = np.nanmin(points, axis=1), np.nanmax(points, axis=1)
    low[:, 1], high[:, 1] = low[:, 1].min(), high[:, 1].max()
    cell = np.divide(BLANK_CANVAS, (_MOMENTS, 1))
    scale = _FILLED_SHARE / max(((high - low) / cell).max(), 1e-9)
    centres = (np.column_stack([np.arange(_MOMENTS), np.zeros(_MOMENTS)]) + 0.5) * cell
    placed = (points - (low + high)[:, None] / 2) * scale + centres[:, None]
    bones = [list(limb) for limb in LIMBS]
    return [
        Shape("line", [(x, y) for x, y in skeleton[bone].tolist()], class_name, "label", "skeleton", True)
        for skeleton in placed
        for bone in bones
        if not np.isnan(skeleton[bone]).any()
    ]
