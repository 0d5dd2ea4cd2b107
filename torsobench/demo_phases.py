"""The demo's competition: its rules, its synthetic splits and what its example teams send."""

import json
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from curation.clips import write_clip_split
from curation.gestures import write_gesture_split
from curation.poses import write_pose_split
from curation.simulated_answers import simulate_answers
from curation.simulated_masks import simulate_masks
from curation.simulated_poses import simulate_poses
from curation.simulated_predictions import simulate
from curation.synthetic import write_split
from evaluator.splits.tasks import read_task
from evaluator.tracks import get_track

RULES = """\
name = "torsobench demo"
notice = "This is a demo. All images, labels, teams and their predictions are synthetic."
description = "A small competition on computer-drawn scenes. Sign in and send a file to see it scored."

[splits.hidden]
path = "hidden"
public_fraction = 0.5

[splits.open]
path = "open"
open_labels = true

[splits.models]
path = "models"
public_fraction = 0.5

[splits.poses]
path = "poses"
open_labels = true

[splits.gestures]
path = "gestures"
open_labels = true

[splits.clips]
path = "clips"
open_labels = true

[phases.detection]
title = "Open round"
description = "Download the images, find the balls, posts, robots and line crossings, and send your boxes."
split = "hidden"
publish_images = true
daily_limit = 50

[phases.warm-up]
title = "Warm-up"
description = "The labels are open here, so each entry shows its worst images with the boxes drawn on them."
split = "open"
publish_images = true

[phases.segmentation]
title = "Field and lines"
description = "Mark each pixel as background, field or lines, and send a zip of masks."
track = "segmentation"
split = "open"
publish_images = true

[phases.pose]
title = "Robot pose"
description = "Find each robot's 18 keypoints. The labels are open, so entries show their worst skeletons."
track = "pose"
split = "poses"
publish_images = true

[phases.kick]
title = "Referee: kick-in"
description = "Say whether the referee points left, right or nowhere."
split = "gestures"
track = "gesture"
task = "kick"
publish_images = true

[phases.ready]
title = "Referee: ready"
description = "Say whether the referee has raised both arms."
split = "gestures"
track = "gesture"
task = "ready"
publish_images = true

[phases.action]
title = "Actions and falls"
description = "From 30 skeletons of a robot, say whether it falls, lies, gets up, kicks, stands or walks."
split = "clips"
track = "action"
publish_images = true

[phases.qualification]
title = "Qualification on the NAO"
description = "Send a model. It runs on images that no team sees, against the budget of a NAO V6."
split = "models"
practice = "open"
profile = "nao-v6"
daily_limit = 5
qualify = { top = 3, at_least = { "ball.ap50" = 0.6, "robot.ap50" = 0.6 } }
"""

FIRST_PHASE = "detection"
MODELS_PHASE, MODELS_SPLIT = "qualification", "models"

# Each team's skill in each of its tries. The last team is the visitor's.
TEAMS = {
    "Example Athletic": (0.6, 0.75, 0.9),
    "Sample City": (0.8, 0.88),
    "Synthetic United": (0.5, 0.72),
    "Mock Rovers": (0.5,),
    "Your team": (0.45, 0.62),
}

SPLITS: Mapping[str, Callable[[Path], object]] = {
    "hidden": lambda folder: write_split(folder, count=200, seed=1),
    "open": lambda folder: write_split(folder, count=40, seed=2),
    "models": lambda folder: write_split(folder, count=100, seed=3),
    "gestures": lambda folder: write_gesture_split(folder, count=75, seed=5, size=(320, 240)),
    "clips": lambda folder: write_clip_split(folder, count=120, seed=6),
    "poses": lambda folder: write_pose_split(folder, count=40, seed=4, size=(480, 360)),
}


class Examples(NamedTuple):
    phase: str
    split: str
    file_name: str
    make: Callable[[Path, float, int], bytes]
    """From the split's folder, a skill and a seed."""


def _detections(split: Path, skill: float, seed: int) -> bytes:
    return json.dumps(simulate(split / "annotations.yaml", skill=skill, seed=seed)).encode()


def _masks(split: Path, skill: float, seed: int) -> bytes:
    return simulate_masks(split, skill=skill, seed=seed)


def _poses(split: Path, skill: float, seed: int) -> bytes:
    return json.dumps(simulate_poses(split / "annotations.json", skill=skill, seed=seed)).encode()


def _classes(track: str, task: str | None, split: Path, skill: float, seed: int) -> bytes:
    return simulate_answers(read_task(get_track(track), split, task).split, skill=skill, seed=seed)


EXAMPLES = (
    Examples("detection", "hidden", "predictions.json", _detections),
    Examples("warm-up", "open", "predictions.json", _detections),
    Examples("kick", "gestures", "predictions.csv", partial(_classes, "gesture", "kick")),
    Examples("ready", "gestures", "predictions.csv", partial(_classes, "gesture", "ready")),
    Examples("action", "clips", "predictions.csv", partial(_classes, "action", None)),
    Examples("segmentation", "open", "masks.zip", _masks),
    Examples("pose", "poses", "keypoints.json", _poses),
)
