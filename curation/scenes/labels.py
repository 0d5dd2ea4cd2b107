"""Labels, read off the buffers of a rendered frame."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from curation.scenes.camera import Floats
from curation.scenes.field import LINE_WIDTH
from curation.scenes.raycast import BACKGROUND, Bytes
from curation.scenes.render import Frame
from curation.scenes.scene import Robot
from evaluator.splits.torso_classes import geometry_of

# Sizes are pixels of a picture this wide or wider, and shrink with a narrower one.
_FULL_WIDTH = 640
_SHORTEST_SIDE = {"ball": 7, "goalpost": 4, "crossbar": 3, "robot": 8, "obstacle": 8}
_THINNEST_LINE = 0.4
_INTERSECTION_REACH = 6

_HIDDEN_BELOW, _CONCEALED_BELOW = 0.2, 0.9
"""Shares of a thing's silhouette that can be seen."""


class Label(NamedTuple):
    kind: str
    vector: list[list[int]]
    position: Floats
    """In the world."""
    in_image: bool
    """False for what lies within the picture, but is hidden or too small to make out."""
    concealed: bool
    blurred: bool
    robot: Robot | None = None


def labels_of(frame: Frame) -> list[Label]:
    scale = min(frame.scene.camera.size[0] / _FULL_WIDTH, 1)
    return [*_things(frame, scale), *_intersections(frame, scale)]


def field_edge(frame: Frame) -> list[list[int]] | None:
    """The turf's far edge from the left border to the right one, where any of it shows."""
    height, width = frame.ground.shape
    on_turf = frame.ground != BACKGROUND
    tops = np.where(on_turf.any(axis=0), on_turf.argmax(axis=0), height)
    if not ((tops > 0) & (tops < height)).any():
        return None
    curve = np.column_stack([np.arange(width + 1), np.append(tops, tops[-1])]).astype(np.int32)
    points: list[list[int]] = cv2.approxPolyDP(curve, 1.0, closed=False)[:, 0].tolist()
    return points


def _things(frame: Frame, scale: float) -> Iterator[Label]:
    for instance, thing in enumerate(frame.things, start=1):
        if thing.kind not in _SHORTEST_SIDE or not frame.silhouettes[instance]:
            continue
        pixels = (frame.instances == instance).view(np.uint8)
        left, top, width, height = cv2.boundingRect(pixels)
        if not width:
            continue
        window = pixels[top : top + height, left : left + width]
        share = np.count_nonzero(window) / frame.silhouettes[instance]
        corners = (
            _quadrilateral(window) if geometry_of(thing.kind) == "polygon" else [(0, 0), (width, height)]
        )
        side = min(width, height)
        yield Label(
            thing.kind,
            np.add(corners, (left, top)).tolist(),
            thing.position,
            in_image=bool(share >= _HIDDEN_BELOW and side >= _SHORTEST_SIDE[thing.kind] * scale),
            concealed=bool(share < _CONCEALED_BELOW),
            blurred=frame.blur - 1 > 0.15 * side,
            robot=thing.robot,
        )


def _quadrilateral(window: Bytes) -> list[tuple[int, int]]:
    """The smallest turned rectangle around the pixels, with its corners pulled into their box."""
    hull = cv2.convexHull(cv2.findNonZero(window))
    outline = (hull + np.array([(0, 0), (1, 0), (0, 1), (1, 1)])).reshape(-1, 2).astype(np.int32)
    corners = np.clip(cv2.boxPoints(cv2.minAreaRect(outline)), 0, window.shape[::-1])
    return [(round(x), round(y)) for x, y in corners.tolist()]


def _intersections(frame: Frame, scale: float) -> Iterator[Label]:
    camera = frame.scene.camera
    reach = max(round(_INTERSECTION_REACH * scale), 1)
    for kind, points in frame.scene.venue.field.intersections.items():
        pixels = camera.project(points)
        inside = ((pixels >= 0) & (pixels < camera.size)).all(axis=1)
        for point, (x, y) in zip(points[inside], pixels[inside].astype(int).tolist(), strict=True):
            # How thick a line there looks when it runs across the view.
            distance = float(np.linalg.norm(point - camera.position))
            thickness = camera.focal * LINE_WIDTH * camera.position[2] / distance**2
            around = frame.instances[max(y - reach, 0) : y + reach + 1, max(x - reach, 0) : x + reach + 1]
            yield Label(
                kind,
                [[x, y]],
                point,
                in_image=bool(thickness >= _THINNEST_LINE * scale and not frame.instances[y, x]),
                concealed=bool(around.any()) or around.size < (2 * reach + 1) ** 2,
                blurred=frame.blur > reach,
            )
