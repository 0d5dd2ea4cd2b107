"""Referee gestures: the kick-in signal, and the signal that moves a game from standby to ready."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from evaluator.classification.track import ClassificationTrack
from evaluator.predictions.image_names import IMAGE_SUFFIXES
from evaluator.splits.split import LocatedSplit
from evaluator.splits.tasks import read_task
from evaluator.tracks.gesture import labels
from evaluator.tracks.protocol import Track

if TYPE_CHECKING:
    from evaluator.sandbox.model_side import ModelSide


class GestureTrack(ClassificationTrack):
    name = "gesture"
    title = "Referee gestures"
    unit = "image"
    suffixes = IMAGE_SUFFIXES
    label_guide: tuple[str, ...] = (
        "Each image comes from a robot's upper camera as it looks at the referee, and has one class. Its "
        "`distance` from the referee, in millimetres, is in images.json and is an input to a model.",
        "In the kick task the referee holds one arm out for a kick-in: `left` or `right`. In the ready task "
        "both arms are raised: `ready`. Anything else is `none`.",
        "An image without an answer lowers its label's recall. Any other answer to `none` is a false alarm.",
    )
    example_prediction = "image,class,score\n1493207716.png,none,0.97\n1860344275.png,none,0.81\n"

    @property
    def models(self) -> ModelSide:
        from evaluator.tracks.gesture.models import GestureModels

        return GestureModels()

    def read_split(self, path: Path) -> LocatedSplit:
        return read_task(self, path, None)

    def tasks_in(self, path: Path) -> Mapping[str, Sequence[str]]:
        return labels.tasks_in(path)

    def read_task(self, path: Path, task: str) -> LocatedSplit:
        return labels.read_gestures(path, task, self.name)


TRACK: Track = GestureTrack()
