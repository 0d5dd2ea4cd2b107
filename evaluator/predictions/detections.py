"""The columnar form into which every file of detections is read."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Detections:
    """Validated detections in the order of the file. The arrays are C-contiguous."""

    image_rows: NDArray[np.int32]
    class_rows: NDArray[np.int32]
    """Positions in the catalogue's classes."""
    boxes: NDArray[np.float64]
    """x, y, width and height in pixels. A point has the box that a label would have, a polygon its hull."""
    scores: NDArray[np.float64]
    is_point: NDArray[np.bool_]
    polygon_rows: NDArray[np.int32]
    """Each detection's position in `polygons`, or -1."""
    polygons: NDArray[np.float64] = field(default_factory=lambda: np.empty((0, 4, 2)))
    notices: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.scores)
