"""Synthetic labels of 1080p frames, shaped as those of TORSO-21's simulation."""

import random
from typing import Any

SIMULATION_IMAGES = 24_000
_WIDTH, _HEIGHT = 1920, 1080
_CROSSINGS = ("L-Intersection", "T-Intersection", "X-Intersection")
_ALWAYS = ("ball", "robot", "robot", "robot", "goalpost", "goalpost", "top_bar", "field edge", *_CROSSINGS)


def simulation_labels(count: int) -> dict[str, Any]:
    """What an annotations.yaml has under `images`: about eight labels in each."""
    rng = random.Random(0)
    return {f"img_fake_cam_{number:06}.PNG": _image(rng, number) for number in range(count)}


def _image(rng: random.Random, number: int) -> dict[str, Any]:
    kinds = [*_ALWAYS, *rng.choices(_CROSSINGS, k=2)]
    seen = [kind for kind in kinds if rng.random() < 0.7]
    absent = [{"type": kind, "in_image": False} for kind in dict.fromkeys(kinds) if kind not in seen]
    pose = {"position": {axis: rng.random() for axis in "xyz"}}
    pose["orientation"] = {axis: rng.random() for axis in "wxyz"}
    return {
        "id": number,
        "width": _WIDTH,
        "height": _HEIGHT,
        "metadata": {"camera_pose": pose, "fov": 82, "location": "webots", "tags": ["simulation"]},
        "annotations": [_annotation(rng, kind) for kind in seen] + absent,
    }


def _annotation(rng: random.Random, kind: str) -> dict[str, Any]:
    width, height = rng.randrange(10, 300), rng.randrange(10, 370)
    left, top = rng.randrange(_WIDTH - width), rng.randrange(_HEIGHT - height)
    corners = [[left, top], [left + width, top], [left + width, top + height], [left, top + height]]
    vector = corners[:1] if kind in _CROSSINGS else corners[::2] if kind in ("ball", "robot") else corners
    return {"type": kind, "in_image": True, "vector": vector, "blurred": False, "concealed": False}
