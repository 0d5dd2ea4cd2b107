"""The NAO's skeleton of 18 points, which is OpenPose's. The ONNX runner imports this too."""

import re
from collections.abc import Sequence

Limb = tuple[int, int]
"""Two keypoints, by their positions from 0."""

# fmt: off
NAO_KEYPOINTS = (
    "nose", "neck", "r_sho", "r_elb", "r_wri", "l_sho", "l_elb", "l_wri", "r_hip", "r_knee", "r_ank",
    "l_hip", "l_knee", "l_ank", "r_eye", "l_eye", "r_ear", "l_ear",
)
NAO_SIGMAS = (
    0.026, 0.079, 0.079, 0.072, 0.062, 0.079, 0.072, 0.062, 0.107, 0.087, 0.089,
    0.107, 0.087, 0.089, 0.025, 0.025, 0.035, 0.035,
)
FIELD_LIMBS: tuple[Limb, ...] = (
    (1, 8), (8, 9), (9, 10), (1, 11), (11, 12), (12, 13), (1, 2), (2, 3), (3, 4), (2, 16),
    (1, 5), (5, 6), (6, 7), (5, 17), (1, 0), (0, 14), (0, 15), (14, 16), (15, 17),
)
"""In the order of Lightweight OpenPose's part affinity fields."""
# fmt: on
NAO_LIMBS = tuple(limb for limb in FIELD_LIMBS if limb not in ((2, 16), (5, 17)))
"""Those to draw: the two from shoulder to ear only help the grouping."""

_SHORT_WORDS = {"left": "l", "right": "r", "shoulder": "sho", "elbow": "elb", "wrist": "wri", "ankle": "ank"}


def keypoint_key(name: str) -> str:
    """The same for `r_sho`, `RShoulder` and `Right shoulder`."""
    letters = re.sub(r"[\W_]", "", name.casefold())
    return re.sub("|".join(_SHORT_WORDS), lambda word: _SHORT_WORDS[word[0]], letters) or name


_NAO_POSITIONS = {keypoint_key(name): position for position, name in enumerate(NAO_KEYPOINTS)}


def nao_positions(names: Sequence[str]) -> list[int] | None:
    """Where each of 18 keypoints is in the NAO's skeleton: by name if all are known, or else in turn."""
    if len(names) != len(NAO_KEYPOINTS):
        return None
    by_name = [_NAO_POSITIONS.get(keypoint_key(name), -1) for name in names]
    return by_name if -1 not in by_name else list(range(len(names)))


def mirrored_order(names: Sequence[str]) -> list[int]:
    """The position of each keypoint's counterpart on the other side, or else its own."""
    positions = {keypoint_key(name): position for position, name in enumerate(names)}
    other_side = {"l": "r", "r": "l"}
    return [positions.get(other_side.get(key[0], key[0]) + key[1:], own) for key, own in positions.items()]
