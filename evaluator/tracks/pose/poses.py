"""The columnar form into which every file of poses is read."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

MOST_PER_IMAGE = 20
"""Of each class, only so many count."""
FARTHEST = 50_000
"""Pixels from an image's corner. pycocotools never counts a skeleton that spans more than that allows as
wrong, so one far-flung keypoint would excuse every false positive."""


@dataclass(frozen=True, eq=False)
class Poses:
    """Validated skeletons in the order of the file."""

    image_rows: NDArray[np.int32]
    class_rows: NDArray[np.int32]
    points: NDArray[np.float64]
    """By skeleton, keypoint, and x or y, in pixels."""
    scores: NDArray[np.float64]
    notices: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.scores)
