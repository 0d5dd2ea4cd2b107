"""One image's mask, proposed as in section 3 of the TORSO-21 paper."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from evaluator.splits.torso_geometry import Point

Pixels = NDArray[Any]

_LINES, _FIELD = 127, 255
_USUAL_DIAGONAL = 800
"""Of 640 × 480 pixels. Lengths grow and shrink with the image."""
_SUBPIXEL_BITS = 4
_MARGIN = 2
_SMALLEST_SPECK = 25
_PEAK_REACH, _SHARE_OF_PEAK = 4, 0.5
_MIN_GREYNESS = 0.3


class Thresholding(NamedTuple):
    smoothing: float
    """The Gaussian's standard deviation, in pixels."""
    window: int
    """The side of the square that a pixel is compared with."""
    contrast: float
    """How much whiter than that square a line is, in grey levels."""


def propose_mask(
    rgb: Pixels, edges: Sequence[Sequence[Point]], covered: Iterable[Sequence[Point]], settings: Thresholding
) -> Pixels:
    """In TORSO-21's values. `covered` are the polygons in which there are no lines."""
    height, width = rgb.shape[:2]
    scale = float(np.hypot(width, height)) / _USUAL_DIAGONAL
    field = field_below(edges, width, height)
    objects = np.zeros_like(field)
    for polygon in covered:
        cv2.fillPoly(objects, [_fixed_point(polygon)], (1,), shift=_SUBPIXEL_BITS)
    square = np.ones((2 * round(_MARGIN * scale) + 1,) * 2, np.uint8)
    turf = cv2.erode(cv2.subtract(field, objects), square)
    white = _without_specks(
        _whiter_than_around(rgb, turf, settings, scale) & turf, _SMALLEST_SPECK * scale**2
    )
    # Close by, blades of grass show through the paint.
    lines = cv2.bitwise_and(cv2.morphologyEx(white.view(np.uint8), cv2.MORPH_CLOSE, square), turf)
    return np.where(lines, _LINES, field * _FIELD).astype(np.uint8)


def field_below(edges: Sequence[Sequence[Point]], width: int, height: int) -> Pixels:
    """An edge goes on level from its ends to the image's sides. Without any, all is field."""
    if not edges:
        return np.ones((height, width), np.uint8)
    pieces = sorted(list(edge if edge[0][0] <= edge[-1][0] else reversed(edge)) for edge in edges)
    points = [point for piece in pieces for point in piece]
    left, right, bottom = -1, width + 1, height + 1
    outline = [(left, bottom), (left, points[0][1]), *points, (right, points[-1][1]), (right, bottom)]
    field = np.zeros((height, width), np.uint8)
    # Half a pixel down, since the filling takes in the pixels that the outline only touches.
    cv2.fillPoly(field, [_fixed_point([(x, y + 0.5) for x, y in outline])], (1,), shift=_SUBPIXEL_BITS)
    return field


def _fixed_point(polygon: Sequence[Point]) -> NDArray[np.int32]:
    """OpenCV counts from the centre of the first pixel, and labels from its corner."""
    points: NDArray[np.int32] = ((np.clip(polygon, -(2**16), 2**16) - 0.5) * 2**_SUBPIXEL_BITS).astype(
        np.int32
    )
    return points


def _whiter_than_around(rgb: Pixels, turf: Pixels, settings: Thresholding, scale: float) -> Pixels:
    """Whiteness is the weakest colour channel, which stays low on sunlit grass where brightness does not."""
    smooth = cv2.GaussianBlur(rgb, (0, 0), settings.smoothing * scale) if settings.smoothing else rgb
    red, green, blue = cv2.split(smooth)
    whiteness = cv2.min(cv2.min(red, green), blue).astype(np.float32)
    window = (2 * round(settings.window * scale / 2) + 1,) * 2
    weights = turf.astype(np.float32)
    around = cv2.blur(whiteness * weights, window) / np.maximum(cv2.blur(weights, window), 1e-6)
    excess = (whiteness - around) * weights
    # Blur widens a bright line. Its true border lies where it has fallen to a share of its peak.
    peak = cv2.dilate(excess, np.ones((2 * round(_PEAK_REACH * scale) + 1,) * 2, np.uint8))
    threshold = np.maximum(_SHARE_OF_PEAK * peak, settings.contrast)
    is_line: Pixels = (excess > threshold) & (whiteness > _MIN_GREYNESS * green)
    return is_line


def _without_specks(lines: Pixels, smallest: float) -> Pixels:
    _, regions, figures, _ = cv2.connectedComponentsWithStats(lines)
    is_kept = figures[:, cv2.CC_STAT_AREA] >= smallest
    is_kept[0] = False
    return is_kept.take(np.asarray(regions, np.int32))
