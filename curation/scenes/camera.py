"""A pinhole camera. World and camera both have x forward, y left and z up, in metres."""

import itertools
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

NEAR = 0.02
"""Nothing closer to the lens is drawn."""

_CORNERS = np.array(list(itertools.product((-1.0, 1.0), repeat=3)))
_EDGES = np.array([(i, i | bit) for i in range(8) for bit in (1, 2, 4) if not i & bit])


@dataclass(frozen=True)
class Orientation:
    """Turns about z, then y, then x, in radians. A positive pitch looks down."""

    yaw: float = 0.0
    pitch: float = 0.0
    roll: float = 0.0

    @cached_property
    def matrix(self) -> Floats:
        (cy, sy), (cp, sp), (cr, sr) = self._cosines_and_sines(1)
        return np.array(
            [
                [cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr],
                [sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr],
                [-sp, cp * sr, cp * cr],
            ]
        )

    def quaternion(self) -> tuple[float, float, float, float]:
        """x, y, z, w."""
        (cy, sy), (cp, sp), (cr, sr) = self._cosines_and_sines(0.5)
        return (
            sr * cp * cy - cr * sp * sy,
            cr * sp * cy + sr * cp * sy,
            cr * cp * sy - sr * sp * cy,
            cr * cp * cy + sr * sp * sy,
        )

    def _cosines_and_sines(self, factor: float) -> list[tuple[float, float]]:
        return [(math.cos(a * factor), math.sin(a * factor)) for a in (self.yaw, self.pitch, self.roll)]


@dataclass(frozen=True, eq=False)
class Camera:
    """Pixel (0, 0) reaches from 0 to 1 on both axes, so its centre is at (0.5, 0.5)."""

    position: Floats
    orientation: Orientation
    fov: float
    """Horizontal, in radians."""
    size: tuple[int, int]

    @property
    def focal(self) -> float:
        return self.size[0] / 2 / math.tan(self.fov / 2)

    @cached_property
    def rays(self) -> Floats:
        """Takes (x, y, 1) in pixels to the direction that reaches a depth of one metre."""
        width, height = self.size
        local = np.array([[0, 0, self.focal], [-1, 0, width / 2], [0, -1, height / 2]]) / self.focal
        return np.asarray(self.orientation.matrix @ local)

    def project(self, points: Floats) -> Floats:
        """Pixels of points in the world. NaN for those behind the near plane."""
        return self._pixels(self._local(points))

    def windows(self, centres: Floats, axes: Floats) -> NDArray[np.int64]:
        """The left, top, right and bottom of the pixels that each box can cover."""
        corners = self._local(centres[:, None] + _CORNERS @ axes.transpose(0, 2, 1))
        start, end = corners[:, _EDGES[:, 0]], corners[:, _EDGES[:, 1]]
        crosses = (start[..., :1] < NEAR) != (end[..., :1] < NEAR)
        share = (NEAR - start[..., :1]) / np.where(crosses, end[..., :1] - start[..., :1], np.nan)
        cuts = start + share * (end - start)
        cuts[..., 0] = NEAR
        pixels = self._pixels(np.concatenate([corners, cuts], axis=1))
        bounds = np.hstack([np.floor(np.fmin.reduce(pixels, 1)), np.ceil(np.fmax.reduce(pixels, 1))])
        return np.asarray(np.clip(np.nan_to_num(bounds), 0, self.size * 2), np.int64)

    def aimed(self, target: Floats, pixel: Floats) -> "Camera | None":
        """This camera, turned so that it shows `target` at `pixel`. None if only another roll could."""
        roll = self.orientation.roll
        level = Camera(self.position, Orientation(roll=roll), self.fov, self.size)
        ray = level.rays @ (*pixel, 1)
        sight = target - self.position
        rise = float(sight[2] / np.linalg.norm(sight) * np.linalg.norm(ray)) / math.hypot(ray[0], ray[2])
        if abs(rise) > 1:
            return None
        pitch = math.acos(rise) - math.atan2(ray[0], ray[2])
        pitched = Orientation(pitch=pitch).matrix @ ray
        yaw = math.atan2(sight[1], sight[0]) - math.atan2(pitched[1], pitched[0])
        return Camera(self.position, Orientation(yaw, pitch, roll), self.fov, self.size)

    def _local(self, points: Floats) -> Floats:
        return (points - self.position) @ self.orientation.matrix

    def _pixels(self, local: Floats) -> Floats:
        depth = np.where(local[..., :1] >= NEAR, local[..., :1], np.nan)
        return np.divide(self.size, 2) - self.focal * local[..., 1:] / depth
