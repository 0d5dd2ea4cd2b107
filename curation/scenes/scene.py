"""What stands where, and the solids that show it."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from curation.scenes.camera import Camera, Floats, Orientation
from curation.scenes.field import HALF_LENGTH, Field
from curation.scenes.figures import Figure
from curation.scenes.raycast import BALL, CYLINDER, NET
from curation.scenes.solids import Solids, joined, solid
from curation.scenes.venues import Venue

_WHITE = (245, 245, 245)
_GOAL_DEPTH = 0.55


class Ball(NamedTuple):
    position: Floats
    orientation: Orientation


class Robot(NamedTuple):
    figure: Figure
    team: str
    number: int
    """1 keeps the goal."""
    motion: str


class Thing(NamedTuple):
    """One entry of the instance buffer."""

    kind: str
    """A class of TORSO-21, or "net" or "scenery"."""
    solids: Solids
    position: Floats
    robot: Robot | None = None


@dataclass(frozen=True, eq=False)
class Scene:
    venue: Venue
    camera: Camera
    balls: tuple[Ball, ...] = ()
    robots: tuple[Robot, ...] = ()
    people: tuple[Figure, ...] = ()
    """On the field, where they are obstacles."""
    scenery: tuple[Solids, ...] = ()
    """Off the field, and so never labelled."""

    def things(self) -> list[Thing]:
        radius = self.venue.field.ball_radius
        return [
            *(
                Thing("ball", solid(BALL, position, turn.matrix * radius, _WHITE), position)
                for position, turn in self.balls
            ),
            *(Thing("robot", robot.figure.solids(), robot.figure.position, robot) for robot in self.robots),
            *(Thing("obstacle", person.solids(), person.position) for person in self.people),
            *_goals(self.venue.field),
            *([Thing("scenery", joined(self.scenery), np.zeros(3))] if self.scenery else []),
        ]


@cache
def _goals(field: Field) -> list[Thing]:
    radius, half = field.post_radius, field.goal_height / 2
    reach = field.goal_width / 2 + radius
    upright = np.diag([radius, radius, half])
    things = [
        Thing("goalpost", solid(CYLINDER, (x, y, half), upright, _WHITE), np.array([x, y, 0]))
        for x, y in field.posts
    ]
    for end in (-1, 1):
        centre = np.array([end * HALF_LENGTH, 0, field.goal_height + radius])
        across = np.array([[radius, 0, 0], [0, 0, reach + radius], [0, radius, 0]])
        things.append(Thing("crossbar", solid(CYLINDER, centre, across, _WHITE), centre))
        middle, back = (end * (HALF_LENGTH + radius + share * _GOAL_DEPTH) for share in (0.5, 1))
        side = np.diag([_GOAL_DEPTH / 2, 0.001, half])
        panels = [((middle, y, half), side) for y in (-reach, reach)]
        panels.append(((back, 0, half), np.diag([0.001, reach, half])))
        things.append(Thing("net", joined([solid(NET, *panel, (190, 190, 190)) for panel in panels]), centre))
    return things
