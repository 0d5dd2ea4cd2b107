"""From an image to the pixels that a model asked for."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from evaluator.errors import Refused
from evaluator.sandbox.failures import SandboxFault
from evaluator.sandbox.frame_protocol import Colour, FrameFormat, Pixels
from evaluator.sandbox.model_side import Placement
from evaluator.splits.pictures import open_picture, rgb_pixels

LONGEST_SIDE = 4096
_PATCH_LINES = 480
Size = tuple[int, int]


def read_image(path: Path) -> NDArray[Any]:
    """BGR, as stored: labels refer to the stored pixels, whatever a camera noted about their rotation."""
    # From a path, OpenCV would fill the rest of a cut-off JPEG with grey. From memory it gives up.
    with suppress(OSError, cv2.error):
        image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION)
        if image is not None:
            return image
    # The reader that checks a split has the last word, so whatever it let in can be shown to a model.
    try:
        return cv2.cvtColor(rgb_pixels(open_picture(path)), cv2.COLOR_RGB2BGR)
    except Refused as refusal:
        raise SandboxFault(str(refusal)) from None


def fit(
    image: NDArray[Any], camera: Size | None, wanted: FrameFormat, distance: float = 0
) -> tuple[Pixels, Placement]:
    own = image.shape[1], image.shape[0]
    bounds = camera or (LONGEST_SIDE, LONGEST_SIDE)
    seen = own if own[0] <= bounds[0] and own[1] <= bounds[1] else _scaled_into(own, bounds)
    image = _resized(image, seen, cv2.INTER_AREA)
    if wanted.patch:
        zoom = wanted.patch_distance / max(distance, 1) if wanted.patch_distance else 1
        image = _top_centre(image, wanted.patch, zoom)
        seen = image.shape[1], image.shape[0]

    width, height = (wanted.width, wanted.height) if wanted.width and wanted.height else camera or seen
    if wanted.colour == "yuyv":
        width += width % 2
    inner = _scaled_into(seen, (width, height)) if wanted.fit == "letterbox" else (width, height)
    # Bilinear is what training pipelines use, and a network expects what it was trained on.
    image = _resized(image, inner, cv2.INTER_LINEAR)
    left, top = (width - inner[0]) // 2, (height - inner[1]) // 2
    if inner != (width, height):
        right, bottom = width - inner[0] - left, height - inner[1] - top
        image = cv2.copyMakeBorder(
            image, top, bottom, left, right, cv2.BORDER_CONSTANT, value=(wanted.pad,) * 3
        )
    return _converted(image, wanted.colour), Placement(left, top, *inner)


def _top_centre(image: NDArray[Any], patch: Size, zoom: float) -> NDArray[Any]:
    """A patch that would reach past the image shrinks, and keeps its shape."""
    rows, columns = image.shape[:2]
    scale = min(zoom * rows / _PATCH_LINES, columns / patch[0], rows / patch[1])
    width, height = (max(1, round(side * scale)) for side in patch)
    left = (columns - width) // 2
    return image[:height, left : left + width]


def _scaled_into(size: Size, bounds: Size) -> Size:
    scale = min(bounds[0] / size[0], bounds[1] / size[1])
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def _resized(image: NDArray[Any], size: Size, interpolation: int) -> NDArray[Any]:
    return image if size == image.shape[1::-1] else cv2.resize(image, size, interpolation=interpolation)


def _converted(image: NDArray[Any], colour: Colour) -> NDArray[Any]:
    if colour == "bgr":
        return np.ascontiguousarray(image)
    if colour == "rgb":
        return cv2.cvtColor(image, cv2.COLOR_BGR2RGB)
    if colour == "grey":
        return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)[..., None]
    # OpenCV's own YUYV conversion has television's narrow range. Its YCrCb has the camera's full one.
    ycrcb = cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb)
    if colour == "yuv":
        return np.ascontiguousarray(ycrcb[..., [0, 2, 1]])
    pairs = _resized(ycrcb, (image.shape[1] // 2, image.shape[0]), cv2.INTER_LINEAR)
    yuyv = np.empty((*image.shape[:2], 2), np.uint8)
    yuyv[..., 0] = ycrcb[..., 0]
    yuyv[:, 0::2, 1], yuyv[:, 1::2, 1] = pairs[..., 2], pairs[..., 1]
    return yuyv
