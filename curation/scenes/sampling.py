"""Random scenes, set up as in section 2.2 of the TORSO-21 paper."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from curation.scenes.camera import Camera, Floats, Orientation
from curation.scenes.field import HALF_LENGTH, HALF_WIDTH
from curation.scenes.figures import BUILDS, HUMAN, TEAM_COLOURS, Body, Build, Figure
from curation.scenes.raycast import BOX
from curation.scenes.scene import Ball, Robot, Scene
from curation.scenes.skeleton import MOTIONS, Posture, posture_at
from curation.scenes.solids import Solids
from curation.scenes.venues import HALL, Colour, Venue


class Scenario(NamedTuple):
    name: str
    has_ball: bool
    camera_near_target: bool


SCENARIOS = (
    Scenario("anywhere_with_ball", True, False),
    Scenario("anywhere_without_ball", False, False),
    Scenario("contesting_with_ball", True, True),
    Scenario("contesting_without_ball", False, True),
)


class BoundedNormal(NamedTuple):
    mean: float
    deviation: float
    least: float
    most: float

    def draw(self, rng: Generator) -> float:
        while not self.least <= (value := rng.normal(self.mean, self.deviation)) <= self.most:
            pass
        return value


# The paper writes σ² for both spreads, but calls them standard deviations.
LENS_FOV = BoundedNormal(89.3, 28.1, 60, 180)
CAMERA_HEIGHT = BoundedNormal(0.64, 0.12, 0.45, 0.95)
WIDEST_PICTURE = 120
"""Degrees. A pinhole cannot show 180, so a wider lens gives the middle of its rectified picture."""

TEAM_SIZE = 4
_PLAYER_SPREAD, _CAMERA_SPREAD = 2.0, 1.5
_HEADING_SPREAD = math.radians(35)
_CAMERA_ROOM = 0.4
_JOINT_SPREAD = np.array(Posture(2, 2, 25, 8, *(8, 4, 8) * 2, *(3, 1, 3) * 2))
_HALF_FIELD = np.array([HALF_LENGTH, HALF_WIDTH])


class _Floor:
    """The circles on the ground that are taken."""

    def __init__(self) -> None:
        self._taken: list[tuple[float, float, float]] = []

    def claim(self, position: Floats, radius: float) -> bool:
        x, y = position[:2].tolist()
        if any(math.hypot(x - a, y - b) < radius + other for a, b, other in self._taken):
            return False
        self._taken.append((x, y, radius))
        return True

    def first_free(self, positions: Iterator[Floats], radius: float) -> Floats:
        return next(position for position in positions if self.claim(position, radius))


def sample_scene(rng: Generator, venue: Venue, scenario: Scenario, size: tuple[int, int]) -> Scene:
    field, floor = venue.field, _Floor()
    for post in field.posts:
        floor.claim(np.array(post), field.post_radius)
    lift = np.array([0, 0, field.ball_radius])
    target = floor.first_free(_anywhere(rng), field.ball_radius) + lift
    robots = _robots(rng, floor, venue, target, facing_target=scenario.has_ball)
    spots = [target] if scenario.has_ball else []
    people, scenery = [], [_furniture(rng, venue)]
    if venue.has_people:
        if scenario.has_ball and rng.random() < 0.15:
            spots.append(floor.first_free(_around(rng, target, 1.5), field.ball_radius) + lift)
        if rng.random() < 0.3:
            body = _person(rng)
            position = floor.first_free(_around(rng, target, _PLAYER_SPREAD), body.radius)
            people.append(Figure(body, position, rng.uniform(-math.pi, math.pi)))
        scenery += [
            Figure(_person(rng), position, rng.uniform(-math.pi, math.pi)).solids()
            for position in _off_the_turf(rng, venue, 3)
        ]
    balls = tuple(Ball(spot, Orientation(*rng.uniform(-math.pi, math.pi, 3))) for spot in spots)
    places = _around(rng, target, _CAMERA_SPREAD) if scenario.camera_near_target else _anywhere(rng)
    camera = _camera(rng, floor.first_free(places, _CAMERA_ROOM), target, size)
    return Scene(venue, camera, balls, robots, tuple(people), tuple(scenery))


def _anywhere(rng: Generator) -> Iterator[Floats]:
    while True:
        yield np.append(rng.uniform(-_HALF_FIELD, _HALF_FIELD), 0)


def _around(rng: Generator, target: Floats, spread: float) -> Iterator[Floats]:
    while True:
        position = rng.normal(target[:2], spread)
        if (np.abs(position) < _HALF_FIELD).all():
            yield np.append(position, 0)


def _camera(rng: Generator, place: Floats, target: Floats, size: tuple[int, int]) -> Camera:
    position = np.append(place[:2], CAMERA_HEIGHT.draw(rng))
    fov = math.radians(min(LENS_FOV.draw(rng), WIDEST_PICTURE))
    camera = Camera(position, Orientation(roll=rng.normal(0, math.radians(2))), fov, size)
    while (aimed := camera.aimed(target, rng.uniform(0, size))) is None:
        pass
    return aimed


def _robots(
    rng: Generator, floor: _Floor, venue: Venue, target: Floats, *, facing_target: bool
) -> tuple[Robot, ...]:
    builds = BUILDS[venue.league]
    teams = [(team, builds[rng.integers(len(builds))]) for team in TEAM_COLOURS]
    ends = rng.permutation([-1, 1])
    robots = [_keeper(rng, floor, venue, *team, end) for team, end in zip(teams, ends, strict=True)]
    players = [(*team, number) for team in teams for number in range(2, TEAM_SIZE + 1)]
    del players[rng.integers(len(players))]  # The camera is this one's.
    for team, build, number in players:
        motion, body = _posed(rng, build, TEAM_COLOURS[team])
        position = floor.first_free(_around(rng, target, _PLAYER_SPREAD), body.radius)
        x, y, _ = target - position
        heading = (
            rng.normal(math.atan2(y, x), _HEADING_SPREAD) if facing_target else rng.uniform(-math.pi, math.pi)
        )
        robots.append(Robot(Figure(body, position, heading), team, number, motion))
    return tuple(robots)


def _keeper(rng: Generator, floor: _Floor, venue: Venue, team: str, build: Build, end: int) -> Robot:
    # The posture is drawn anew too: with the ball on the line, a fallen keeper may fit nowhere.
    while True:
        motion, body = _posed(rng, build, TEAM_COLOURS[team])
        for y in rng.uniform(-0.5, 0.5, 20) * venue.field.goal_width:
            position = np.array([end * HALF_LENGTH, y, 0])
            if floor.claim(position, body.radius):
                heading = rng.normal(math.pi if end > 0 else 0, _HEADING_SPREAD)
                return Robot(Figure(body, position, heading), team, 1, motion)


def _posed(rng: Generator, build: Build, shirt: Colour) -> tuple[str, Body]:
    motion = list(MOTIONS)[rng.multinomial(1, list(MOTIONS.values())).argmax()]
    posture = posture_at(motion, rng.uniform(0.1, 0.9), backwards=rng.random() < 0.5)
    return motion, Body(build, Posture(*rng.normal(posture, _JOINT_SPREAD)), shirt)


def _person(rng: Generator) -> Body:
    skin = _shade((225, 180, 150), rng.uniform(0.4, 1))
    trousers = _shade((50, 62, 88) if rng.random() < 0.5 else (40, 40, 42), rng.uniform(0.5, 1.4))
    red, green, blue = rng.uniform(20, 130) + rng.uniform(0, 70, 3)
    shirt = (red, green, blue)
    build = Build("person", rng.uniform(1.6, 1.9), HUMAN, 0.85, True, (skin, shirt, trousers, trousers))
    step = rng.uniform(-18, 18)
    posture = Posture(r_leg_swing=6 + step, l_leg_swing=6 - step, r_knee=8, l_knee=8, r_arm_swing=-step)
    return Body(build, posture, shirt)


def _shade(colour: Colour, factor: float) -> Colour:
    return colour[0] * factor, colour[1] * factor, colour[2] * factor


def _off_the_turf(rng: Generator, venue: Venue, count: int) -> Floats:
    inner = _HALF_FIELD + venue.field.border + 0.6
    positions = rng.uniform(-inner, inner, (count, 2))
    axis = rng.integers(2, size=count)
    outward = rng.uniform(inner[axis], np.array(HALL)[axis] - 0.3)
    positions[np.arange(count), axis] = outward * rng.choice([-1, 1], count)
    return np.column_stack([positions, np.zeros(count)])


def _furniture(rng: Generator, venue: Venue, count: int = 22) -> Solids:
    """Crates, cupboards, stands and pillars."""
    halves = rng.uniform((0.1, 0.1, 0.1), (0.5, 0.5, 0.55), (count, 3))
    halves[: count // 3] *= (0.15, 0.15, 2)
    centres = _off_the_turf(rng, venue, count)
    centres[:, 2] = halves[:, 2]
    colours = rng.uniform(15, 170, (count, 1)) + rng.uniform(0, 45, (count, 3))
    return Solids(np.full(count, BOX), centres, halves[:, None] * np.eye(3), colours)
