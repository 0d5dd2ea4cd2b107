"""Random changes of view and light, to an image and its labels alike."""

import cv2
import numpy as np
from numpy.typing import NDArray

from reference_models.images import relight
from reference_models.yolo.detector import Floats

Pixels = NDArray[np.uint8]

_ZOOM = (0.9, 1.35)
_SHIFT = 0.06
"""Beyond what the zoom leaves room for, as a share of the side."""
_BORDER = (114, 114, 114)
_LEAST_VISIBLE = 0.3


def augment(
    image: Pixels, boxes: Floats, is_point: NDArray[np.bool_], random: np.random.Generator
) -> tuple[Pixels, Floats, NDArray[np.bool_]]:
    """Boxes are centres and sizes. Returns the image, the moved boxes, and which are still in view."""
    size = np.array(image.shape[1::-1])
    # Zooming blurs. Half of the images move by whole pixels only, and stay as sharp as a camera's frames.
    zoom = np.exp(random.uniform(*np.log(_ZOOM))) if random.random() < 0.5 else 1
    scale = np.array([zoom * random.choice([-1, 1]), zoom])
    shift = np.round(size * (0.5 - scale / 2 + random.uniform(-1, 1, 2) * (abs(zoom - 1) / 2 + _SHIFT)))
    # OpenCV counts from a pixel's centre, and labels from its corner.
    matrix = np.column_stack([np.diag(scale), shift + (scale - 1) / 2])
    moved = cv2.warpAffine(image, matrix, size.tolist(), borderValue=_BORDER).reshape(image.shape)
    return relight(np.asarray(moved, np.uint8), random), *_move_boxes(boxes, is_point, scale, shift, size)


def _move_boxes(
    boxes: Floats,
    is_point: NDArray[np.bool_],
    scale: NDArray[np.float64],
    shift: NDArray[np.float64],
    size: NDArray[np.int64],
) -> tuple[Floats, NDArray[np.bool_]]:
    centres, sides = boxes[:, :2] * scale + shift, boxes[:, 2:] * abs(scale)
    starts, ends = (centres - sides / 2).clip(0, size), (centres + sides / 2).clip(0, size)
    visible = (ends - starts).prod(1) > _LEAST_VISIBLE * sides.prod(1)
    inside = ((centres >= 0) & (centres <= size)).all(1)
    # A point's box is a share of the image: it neither grows with the zoom nor ends at the border.
    as_point = np.hstack([centres, boxes[:, 2:]])
    as_box = np.hstack([(starts + ends) / 2, ends - starts])
    return np.where(is_point[:, None], as_point, as_box).astype(np.float32), np.where(
        is_point, inside, visible
    )
