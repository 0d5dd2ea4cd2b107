"""The field of play. Its centre is the origin, and the goals stand on the x axis."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from curation.scenes.camera import Floats

HALF_LENGTH = 4.5
HALF_WIDTH = 3.0
CIRCLE_RADIUS = 0.75
LINE_WIDTH = 0.05
MARK_REACH = 0.125


@dataclass(frozen=True)
class Field:
    border: float
    """The turf outside the lines."""
    areas: tuple[tuple[float, float], ...]
    """Depth and width of the goal area and the penalty area."""
    mark_distance: float
    goal_width: float
    goal_height: float
    post_radius: float
    ball_radius: float

    @cached_property
    def strokes(self) -> Floats:
        """The straight lines of the quarter x, y ≥ 0, as rectangles: least and most x, least and most y."""
        mark = HALF_LENGTH - self.mark_distance
        lines = [
            (-HALF_LENGTH, HALF_LENGTH, HALF_WIDTH, HALF_WIDTH),
            (HALF_LENGTH, HALF_LENGTH, -HALF_WIDTH, HALF_WIDTH),
            (0, 0, -HALF_WIDTH, HALF_WIDTH),
            (-MARK_REACH, MARK_REACH, 0, 0),
            (mark - MARK_REACH, mark + MARK_REACH, 0, 0),
            (mark, mark, -MARK_REACH, MARK_REACH),
        ]
        for depth, width in self.areas:
            front = HALF_LENGTH - depth
            lines += [(front, front, -width / 2, width / 2), (front, HALF_LENGTH, width / 2, width / 2)]
        return np.array(lines, np.float64) + np.array([-1, 1, -1, 1], np.float64) * (LINE_WIDTH / 2)

    @cached_property
    def intersections(self) -> dict[str, Floats]:
        """By class, the points on the ground. The centre point and the penalty marks count as X."""
        quarter = {
            "L-Intersection": [(HALF_LENGTH, HALF_WIDTH), *((HALF_LENGTH - d, w / 2) for d, w in self.areas)],
            "T-Intersection": [(0, HALF_WIDTH), *((HALF_LENGTH, w / 2) for _, w in self.areas)],
            "X-Intersection": [(0, 0), (0, CIRCLE_RADIUS), (HALF_LENGTH - self.mark_distance, 0)],
        }
        return {
            kind: np.array(sorted({(i * x, j * y, 0.0) for x, y in points for i in (1, -1) for j in (1, -1)}))
            for kind, points in quarter.items()
        }

    @property
    def posts(self) -> list[tuple[float, float]]:
        y = self.goal_width / 2 + self.post_radius
        return [(end * HALF_LENGTH, side * y) for end in (-1, 1) for side in (-1, 1)]


FIELDS = {
    "HSL": Field(1.0, ((1.0, 3.0), (2.0, 5.0)), 1.5, 2.6, 1.2, post_radius=0.06, ball_radius=0.075),
    "SPL": Field(0.7, ((0.6, 2.2), (1.65, 4.0)), 1.3, 1.5, 0.8, post_radius=0.05, ball_radius=0.055),
}
