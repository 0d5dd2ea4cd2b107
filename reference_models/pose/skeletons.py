"""Skeletons for frames, from any ONNX submission to the pose track. It needs no PyTorch."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from evaluator.sandbox.fitting import fit
from evaluator.sandbox.frame_protocol import Setup
from evaluator.sandbox.onnx_runner.answering import load_model
from evaluator.skeletons import NAO_KEYPOINTS


def skeletons_of(model: Path, frames: Iterable[NDArray[np.uint8]]) -> Iterator[NDArray[np.float64]]:
    """For each BGR frame, by robot (the best first) and NAO keypoint: x and y in its pixels, and a score.

    A keypoint that was not found has the score 0. The model runs in this process, with no sandbox.
    """
    wanted, answer = load_model(model, Setup("pose", ["robot"], [], None, 1, NAO_KEYPOINTS))
    for frame in frames:
        pixels, placement = fit(frame, None, wanted)
        points = answer(pixels, {})["keypoints"]
        skeletons = np.ones((len(points), len(NAO_KEYPOINTS), 3))
        skeletons[..., : points.shape[2]] = points
        skeletons[..., :2] = (skeletons[..., :2] - placement[:2]) * frame.shape[1::-1] / placement[2:]
        yield skeletons
