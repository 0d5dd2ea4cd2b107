"""Action recognition: what a robot does in a short clip of its skeletons, and above all whether it falls."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from evaluator.classification.track import ClassificationTrack
from evaluator.splits.split import LocatedSplit, Split
from evaluator.tracks.action.clips import CLIP_SUFFIXES, read_clips
from evaluator.tracks.action.sketch import sketch_clip
from evaluator.tracks.protocol import Shape, Track

if TYPE_CHECKING:
    from evaluator.sandbox.model_side import ModelSide


class ActionTrack(ClassificationTrack):
    name = "action"
    title = "Actions and falls"
    unit = "clip"
    threshold = 0.5
    suffixes = CLIP_SUFFIXES
    label_guide: tuple[str, ...] = (
        "Each clip shows one robot, and has one class. A clip is 30 skeletons of 14 "
        "points, each as x, y and score: nose, neck, then shoulder, elbow and wrist of the right and left "
        "arm, then hip, knee and ankle of the right and left leg. A point that was not found is 0, 0, 0.",
        "Skeletons with under 80% of their points have been left out, and the others fill the 30 places.",
        "An answer with a probability of 0.5 or less is no answer, and lowers its label's recall.",
    )
    example_prediction = "image,class,score\n1493207716.json,falling,0.97\n1860344275.json,walking,0.81\n"

    @property
    def models(self) -> ModelSide:
        from evaluator.tracks.action.models import ActionModels

        return ActionModels()

    def read_split(self, path: Path) -> LocatedSplit:
        return read_clips(path, self.name)

    def sketch(self, split: Split, row: int) -> list[Shape]:
        return sketch_clip(split.labels["skeletons"][row], split.classes[split.labels["classes"][row]].name)


TRACK: Track = ActionTrack()
