"""Patches for training: mirrored, brightened, shifted and made noisy, and then turned into YUV."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from evaluator.sandbox.fitting import fit
from evaluator.sandbox.frame_protocol import FrameFormat, Pixels
from reference_models.training import Batch

NEAREST, DISTANCE_RANGE = 1000, 8000
"""Millimetres: from 1 to 9 m becomes 0 to 1."""

_MIRRORED = {"left": "right", "right": "left"}
_BRIGHTNESS, _SHIFT, _NOISE = 0.35, 12, 8
_NOISE_MARGIN, _NOISE_DEVIATION = 64, 32


@dataclass(frozen=True, eq=False)
class Examples:
    patches: Pixels
    """BGR."""
    distances: NDArray[Any]
    labels: NDArray[Any]
    classes: Sequence[str]

    def batch(self, rows: NDArray[np.int64], random: np.random.Generator) -> Batch:
        is_mirrored = random.random(len(rows)) < 0.5
        opposite = np.array([self.classes.index(_MIRRORED.get(name, name)) for name in self.classes])
        images = [
            _augmented(self.patches[row], flip, random) for row, flip in zip(rows, is_mirrored, strict=True)
        ]
        distances = (self.distances[rows, None] - NEAREST) / DISTANCE_RANGE
        labels = np.where(is_mirrored, opposite[self.labels[rows]], self.labels[rows])
        return np.stack(images), distances.astype(np.float32), labels.astype(np.int64)


def _augmented(patch: Pixels, is_mirrored: bool, random: np.random.Generator) -> Pixels:
    height, width, _ = patch.shape
    padded = cv2.copyMakeBorder(patch, *(_SHIFT,) * 4, cv2.BORDER_REPLICATE)
    top, left = random.integers(2 * _SHIFT + 1, size=2)
    shifted = padded[top : top + height, left : left + width]
    top, left = random.integers(_NOISE_MARGIN, size=2)
    noise = _noise(width, height)[top : top + height, left : left + width]
    gain, strength = (
        np.exp(random.uniform(-_BRIGHTNESS, _BRIGHTNESS)),
        random.uniform(0, _NOISE) / _NOISE_DEVIATION,
    )
    changed = cv2.addWeighted(shifted, gain, noise, strength, -128 * strength)
    return fit(cv2.flip(changed, 1) if is_mirrored else changed, None, FrameFormat(colour="yuv"))[0]


@cache
def _noise(width: int, height: int) -> Pixels:
    shape = (height + _NOISE_MARGIN, width + _NOISE_MARGIN, 3)
    return np.random.default_rng(0).normal(128.5, _NOISE_DEVIATION, shape).clip(0, 255).astype(np.uint8)
