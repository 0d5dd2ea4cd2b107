"""Where a picture of a skeleton puts each keypoint. It goes by names, and tells nothing of labels."""

import math
from collections.abc import Sequence

from evaluator.skeletons import NAO_KEYPOINTS, keypoint_key, nao_positions

# How far out from the middle, and how far down.
_MIDDLE = {"nose": 0.18, "head": 0.12, "neck": 0.32, "trunk": 0.44, "torso": 0.44, "pelvis": 0.58}
_SIDES = {
    "eye": (0.08, 0.05),
    "ear": (0.21, 0.11),
    "sho": (0.19, 0.32),
    "elb": (0.3, 0.46),
    "wri": (0.36, 0.62),
    "hand": (0.36, 0.62),
    "hip": (0.1, 0.59),
    "knee": (0.13, 0.76),
    "ank": (0.14, 0.93),
    "foot": (0.14, 0.93),
}
_PLACES = {name: (0.5, down) for name, down in _MIDDLE.items()} | {
    side + name: (round(0.5 + sign * out, 3), down)
    for name, (out, down) in _SIDES.items()
    for side, sign in (("r", -1), ("l", 1))
}


def front_view(names: Sequence[str]) -> list[tuple[float, float]]:
    """Fractions of a square, from its top left. Points that do not make a known body go in a ring."""
    if positions := nao_positions(names):
        names = [NAO_KEYPOINTS[position] for position in positions]
    places = [_PLACES[key] for key in map(keypoint_key, names) if key in _PLACES]
    if len(set(places)) == len(names):
        return places
    turns = (2 * math.pi * number / len(names) for number in range(len(names)))
    return [(round(0.5 + 0.4 * math.sin(turn), 3), round(0.5 - 0.4 * math.cos(turn), 3)) for turn in turns]
