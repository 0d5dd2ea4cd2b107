"""Postures as joint angles, and the skeleton that follows from them, for a body of height 1."""

import math
from typing import NamedTuple

import numpy as np

from curation.scenes.camera import Floats, Orientation
from evaluator.skeletons import NAO_KEYPOINTS

KEYPOINTS = NAO_KEYPOINTS
"""The NAO's 18 points, in their usual order."""
POINTS = (*KEYPOINTS, "pelvis", "waist", "chin", "crown", "r_heel", "r_toe", "l_heel", "l_toe")

MOTIONS = {"walking": 0.5, "standing": 0.2, "kicking": 0.1, "standup": 0.1, "falling": 0.05, "fallen": 0.05}
"""How likely each is in a game, by the TORSO-21 paper's estimate."""


class Posture(NamedTuple):
    """Degrees. A limb's swing is forward of hanging down along the torso, and its spread is outward."""

    lean: float = 3
    tilt: float = 0
    head_yaw: float = 0
    head_pitch: float = 0
    r_arm_swing: float = 0
    r_arm_spread: float = 10
    r_elbow: float = 20
    l_arm_swing: float = 0
    l_arm_spread: float = 10
    l_elbow: float = 20
    r_leg_swing: float = 20
    r_leg_spread: float = 2
    r_knee: float = 35
    l_leg_swing: float = 20
    l_leg_spread: float = 2
    l_knee: float = 35


class Proportions(NamedTuple):
    head_radius: float
    torso: float
    shoulder_reach: float
    arm_bone: float
    leg_bone: float


def _even(lean: float, arm_swing: float, elbow: float, leg_swing: float, knee: float) -> Posture:
    return Posture(lean, 0, 0, 0, *(arm_swing, 14, elbow) * 2, *(leg_swing, 4, knee) * 2)


_STAND = Posture()
_RIGHT_STEP = Posture(6, 3, r_arm_swing=-20, l_arm_swing=20, r_leg_swing=42, r_knee=45, l_leg_swing=8)
_LEFT_STEP = Posture(6, -3, r_arm_swing=20, l_arm_swing=-20, l_leg_swing=42, l_knee=45, r_leg_swing=8)
_WIND_UP = Posture(10, -8, r_arm_spread=30, l_arm_spread=30, r_leg_swing=-5, r_knee=80)
_STRIKE = Posture(-5, -8, r_arm_swing=-30, l_arm_swing=30, r_leg_swing=55, r_knee=15)
_PRONE, _SUPINE = _even(90, 0, 5, 0, 5), _even(-90, 0, 10, 8, 12)
_SQUAT = _even(25, 40, 20, 105, 125)
_KEYFRAMES = {
    "standing": ([_STAND],) * 2,
    "walking": ([_RIGHT_STEP, _LEFT_STEP, _RIGHT_STEP], [_LEFT_STEP, _RIGHT_STEP, _LEFT_STEP]),
    "kicking": ([_STAND, _WIND_UP, _STRIKE, _STAND],) * 2,
    "standup": (
        [_PRONE, _even(75, 80, 10, 95, 105), _SQUAT, _STAND],
        [_SUPINE, _even(-35, -55, 10, 90, 75), _SQUAT, _STAND],
    ),
    "falling": ([_STAND, _even(30, 50, 30, 15, 25), _PRONE], [_STAND, _even(-30, 40, 30, 20, 35), _SUPINE]),
    "fallen": ([_PRONE], [_SUPINE]),
}
_FACE = {
    "nose": (1.0, 0, -0.2),
    "r_eye": (0.86, -0.4, 0.12),
    "l_eye": (0.86, 0.4, 0.12),
    "r_ear": (0, -1.0, 0),
    "l_ear": (0, 1.0, 0),
    "chin": (0, 0, -1.0),
    "crown": (0, 0, 1.0),
}
_FACE_OFFSETS = np.array(list(_FACE.values()))
_CLEARANCE = np.array([0.025 if name[2:] in ("heel", "toe", "ank") else 0.06 for name in POINTS])


def posture_at(motion: str, progress: float, *, backwards: bool = False) -> Posture:
    """A moment of a motion, from 0 to 1. `backwards` falls onto the back, lies on it or rises from it."""
    frames = np.array(_KEYFRAMES[motion][backwards], dtype=float)
    place = progress * (len(frames) - 1)
    before, after = frames[math.floor(place)], frames[math.ceil(place)]
    return Posture(*(before + place % 1 * (after - before)))


def skeleton_of(posture: Posture, body: Proportions) -> Floats:
    """A row for each of POINTS. The body faces along x, is centred on the origin and rests on the ground."""
    angles = Posture(*np.radians(posture).tolist())
    head = Orientation(angles.head_yaw, angles.head_pitch).matrix
    face = _FACE_OFFSETS @ head.T * body.head_radius + (0, 0, body.torso + 0.03 + body.head_radius)
    points = dict(zip(_FACE, map(tuple, face), strict=True))
    points |= {"pelvis": (0, 0, 0), "waist": (0, 0, 0.3 * body.torso), "neck": (0, 0, body.torso)}
    for side, sign, arm, leg in (("r", -1, angles[4:7], angles[10:13]), ("l", 1, angles[7:10], angles[13:])):
        shoulder, hip = (0, sign * body.shoulder_reach, body.torso - 0.03), (0, sign * 0.075, 0)
        elbow = _reach(shoulder, body.arm_bone, arm[0], sign * arm[1])
        knee = _reach(hip, body.leg_bone, leg[0], sign * leg[1])
        ankle = _reach(knee, body.leg_bone, leg[0] - leg[2], sign * leg[1])
        # An upright robot keeps its soles level.
        sole = math.pi / 2 + (angles.lean if abs(posture.lean) < 30 else 0)
        limbs = {
            "sho": shoulder,
            "elb": elbow,
            "wri": _reach(elbow, body.arm_bone, arm[0] + arm[2], sign * arm[1]),
            "hip": hip,
            "knee": knee,
            "ank": ankle,
            "heel": _reach(ankle, -0.06, sole, 0),
            "toe": _reach(ankle, 0.12, sole, 0),
        }
        points |= {f"{side}_{name}": point for name, point in limbs.items()}
    posed = np.array([points[name] for name in POINTS]) @ Orientation(0, angles.lean, angles.tilt).matrix.T
    origin: Floats = (posed.min(axis=0) + posed.max(axis=0)) / 2
    origin[2] = (posed[:, 2] - _CLEARANCE).min()
    return np.asarray(posed - origin)


def _reach(start: tuple[float, ...], length: float, swing: float, spread: float) -> tuple[float, ...]:
    along = length * math.cos(spread)
    x, y, z = start
    return x + along * math.sin(swing), y + length * math.sin(spread), z - along * math.cos(swing)
