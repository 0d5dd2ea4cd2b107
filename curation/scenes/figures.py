"""Robots and people: solids hung on a posed skeleton."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from curation.scenes.camera import Floats, Orientation
from curation.scenes.raycast import BOX, CYLINDER, SPHERE
from curation.scenes.skeleton import KEYPOINTS, POINTS, Posture, Proportions, skeleton_of
from curation.scenes.solids import Solids, joined
from curation.scenes.venues import Colour

TEAM_COLOURS = {"red": (205, 35, 40), "blue": (30, 75, 205)}

# Skewed a little, so that an arm held straight out still has a front and a side.
_LEFT = np.array([0.01, 1, 0.013])
_ACROSS_LEFT = np.cross(_LEFT, np.eye(3))

_HEAD, _SHIRT, _ARM, _LEG, _JOINT, _EYE = range(6)


@dataclass(frozen=True)
class Build:
    name: str
    height: float
    proportions: Proportions
    girth: float
    """A factor on the thickness of the limbs."""
    rounded: bool
    colours: tuple[Colour, Colour, Colour, Colour]
    """Head, arms, legs and joints."""


_WHITE, _SILVER, _GREY, _BLACK = (232, 232, 235), (175, 178, 184), (110, 114, 124), (36, 36, 42)
NAO = Build("nao", 0.58, Proportions(0.105, 0.33, 0.17, 0.17, 0.2), 1.2, True, (*(_WHITE,) * 3, _GREY))
_KID_SIZE = Proportions(0.07, 0.31, 0.15, 0.19, 0.25)
BUILDS = {
    "SPL": (NAO,),
    "HSL": (
        Build("carbon", 0.8, _KID_SIZE, 0.85, False, (_BLACK, _BLACK, _BLACK, _SILVER)),
        Build("alloy", 0.65, _KID_SIZE, 0.95, False, (_BLACK, _SILVER, _SILVER, _BLACK)),
        Build("shell", 0.9, _KID_SIZE, 0.9, True, (_WHITE, _GREY, _WHITE, _BLACK)),
        Build("compact", 0.52, NAO.proportions, 1.1, False, (_GREY, _BLACK, _GREY, _BLACK)),
    ),
}
HUMAN = Proportions(0.062, 0.32, 0.115, 0.17, 0.25)

# From, to, half depth, half width, colour. Trunk and head come first.
_BONES = [
    ("waist", "neck", 0.075, 0.115, _SHIRT),
    ("pelvis", "waist", 0.06, 0.09, _LEG),
    ("neck", "chin", 0.025, 0.025, _JOINT),
    *(
        (f"{side}_{start}", f"{side}_{end}", *rest)
        for side in "rl"
        for start, end, *rest in (
            ("sho", "elb", 0.034, 0.032, _ARM),
            ("elb", "wri", 0.034, 0.03, _ARM),
            ("hip", "knee", 0.05, 0.046, _LEG),
            ("knee", "ank", 0.048, 0.044, _LEG),
            ("heel", "toe", 0.022, 0.05, _JOINT),
        )
    ),
]
_KNOBS = [
    (f"{side}_{name}", *rest)
    for side in "rl"
    for name, *rest in (
        ("sho", 0.048, _SHIRT),
        ("elb", 0.037, _JOINT),
        ("wri", 0.036, _JOINT),
        ("knee", 0.054, _JOINT),
        ("eye", 0.019, _EYE),
        ("ear", 0.028, _JOINT),
    )
]
_STARTS, _ENDS = (np.array([POINTS.index(str(bone[end])) for bone in _BONES]) for end in (0, 1))
_BONE_SIZES = np.array([bone[2:4] for bone in _BONES])
_BONE_COLOURS = np.array([bone[4] for bone in _BONES])
_KNOB_POINTS = np.array([POINTS.index(str(knob[0])) for knob in _KNOBS])
_KNOB_RADII, _KNOB_COLOURS = (np.array([knob[column] for knob in _KNOBS]) for column in (1, 2))


@dataclass(frozen=True, eq=False)
class Body:
    """A posed robot or person, not yet placed."""

    build: Build
    posture: Posture
    shirt: Colour

    @cached_property
    def skeleton(self) -> Floats:
        return skeleton_of(self.posture, self.build.proportions) * self.build.height

    @cached_property
    def radius(self) -> float:
        """Of a circle on the ground that holds the body whichever way it faces."""
        return float(np.hypot(*self.skeleton[:, :2].T).max()) + 0.08 * self.build.height


@dataclass(frozen=True, eq=False)
class Figure:
    body: Body
    position: Floats
    heading: float

    @cached_property
    def points(self) -> Floats:
        return self.body.skeleton @ Orientation(self.heading).matrix.T + self.position

    @property
    def keypoints(self) -> Floats:
        """The 18 points of KEYPOINTS, in the world."""
        return self.points[: len(KEYPOINTS)]

    @cached_property
    def orientation(self) -> Orientation:
        """Of the torso."""
        return Orientation(self.heading, *np.radians([self.body.posture.lean, self.body.posture.tilt]))

    def solids(self) -> Solids:
        head, arms, legs, joints = self.body.build.colours
        palette = np.array([head, self.body.shirt, arms, legs, joints, (20, 30, 50)], float)
        return joined([self._bones(palette), self._knobs(palette), self._head(palette)])

    def _bones(self, palette: Floats) -> Solids:
        build = self.body.build
        starts, ends = self.points[_STARTS], self.points[_ENDS]
        along = (ends - starts) / 2
        torso = self.orientation.matrix
        left = torso @ _LEFT
        depth = along @ (torso @ _ACROSS_LEFT @ torso.T)
        width = left * (along * along).sum(axis=1, keepdims=True) - along * (along @ left)[:, None]
        sides = np.stack([depth, width], axis=2)
        sizes = _BONE_SIZES * build.height * build.girth
        sides *= sizes[:, None] / np.linalg.norm(sides, axis=1, keepdims=True)
        axes = np.concatenate([sides, along[..., None]], axis=2)
        shapes = np.full(len(axes), CYLINDER if build.rounded else BOX)
        return Solids(shapes, starts + along, axes, palette[_BONE_COLOURS])

    def _knobs(self, palette: Floats) -> Solids:
        radii = _KNOB_RADII * self.body.build.height * self.body.build.girth
        axes = radii[:, None, None] * np.eye(3)
        return Solids(np.full(len(axes), SPHERE), self.points[_KNOB_POINTS], axes, palette[_KNOB_COLOURS])

    def _head(self, palette: Floats) -> Solids:
        build, posture = self.body.build, self.body.posture
        turn = Orientation(*np.radians([posture.head_yaw, posture.head_pitch])).matrix
        radius = build.proportions.head_radius * build.height * (1 if build.rounded else 0.85)
        centre = (self.points[POINTS.index("chin")] + self.points[POINTS.index("crown")]) / 2
        axes = self.orientation.matrix @ turn * radius
        return Solids(np.array([SPHERE if build.rounded else BOX]), centre[None], axes[None], palette[:1])
