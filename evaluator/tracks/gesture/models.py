"""The gesture track as a model meets it: an image and the referee's distance."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from evaluator.classification.models import frames_of
from evaluator.sandbox.fitting import read_image
from evaluator.sandbox.model_side import Frame, Frames
from evaluator.splits.split import Split

_PRACTICE_DISTANCES = (1500, 2500, 3500, 4500, 5500, 6500, 7500, 8500)
_DARK = (30, 30, 30)


class GestureModels:
    def frames(self, split: Split, image_files: Sequence[Path | None]) -> Frames:
        distances = split.images.inputs["distance"].tolist()

        def load(row: int) -> Frame:
            file = image_files[row]
            assert file, "Here the files are the labels, so none can be missing."
            return Frame(read_image(file), {"distance": distances[row]})

        return frames_of(split, split.images.ids.tolist(), ["distance"], load)

    def practice_frames(self, split: Split) -> Frames:
        return frames_of(split, range(len(_PRACTICE_DISTANCES)), ["distance"], _practice_frame)


def _practice_frame(row: int) -> Frame:
    """A stick figure before a wall, with one arm at some angle."""
    distance = _PRACTICE_DISTANCES[row]
    image = np.random.default_rng(row).integers(150, 180, (480, 640, 3), np.uint8)
    metre = 600_000 / distance
    shoulder = 320, round(0.9 * metre)
    hand = np.add(shoulder, np.rint([0.7 * metre * np.cos(row), 0.7 * metre * np.sin(row)])).astype(int)
    cv2.line(image, (320, round(0.7 * metre)), (320, round(2.3 * metre)), _DARK, round(0.3 * metre))
    cv2.line(image, shoulder, hand.tolist(), _DARK, round(0.1 * metre))
    return Frame(image, {"distance": distance})
