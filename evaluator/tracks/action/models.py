"""The action track as a model meets it: skeletons, and no image."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from evaluator.classification.models import frames_of
from evaluator.sandbox.model_side import Frame, Frames
from evaluator.splits.split import Split
from evaluator.tracks.action.skeletons import FRAMES, Clip

INPUT = "skeletons"

_PRACTICE_CLIPS = 8
_DIGITS = 4
_ACROSS = (0, 0, -20, -25, -25, 20, 25, 25, -10, -10, -10, 10, 10, 10)
_UP = (115, 100, 98, 78, 58, 98, 78, 58, 55, 28, 0, 55, 28, 0)


class ActionModels:
    def frames(self, split: Split, image_files: Sequence[Path | None]) -> Frames:
        clips = split.labels["skeletons"]
        return frames_of(split, split.images.ids.tolist(), [INPUT], lambda row: clip_frame(clips[row]))

    def practice_frames(self, split: Split) -> Frames:
        return frames_of(split, range(_PRACTICE_CLIPS), [INPUT], lambda row: clip_frame(_toppling(row)))


def clip_frame(clip: Clip) -> Frame:
    return Frame(None, {INPUT: clip.astype(float).round(_DIGITS).tolist()})


def _toppling(row: int) -> Clip:
    """A stick figure that tips over sideways, further in each row."""
    angles = np.linspace(0, np.pi / 2 * row / (_PRACTICE_CLIPS - 1), FRAMES)[:, None]
    points = 320 + 300j + (np.array(_ACROSS) - 1j * np.array(_UP)) * np.exp(1j * angles)
    return np.stack([points.real, points.imag, np.full(points.shape, 0.9)], axis=2).astype(np.float32)
