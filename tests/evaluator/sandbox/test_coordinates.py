import json

import numpy as np
import pytest

from evaluator.sandbox.failures import ModelFailed
from evaluator.sandbox.model_side import Placement
from evaluator.splits.split import Images, ObjectClass
from evaluator.tracks.detection.answers import AnswerRecorder
from evaluator.tracks.pose.answers import PoseRecorder

IMAGES = Images(np.array([1]), ("a.png",), np.array([640]), np.array([480]), ({},))
CLASSES = [ObjectClass(1, "robot", ("head", "foot")), ObjectClass(2, "T-Intersection")]


@pytest.fixture
def verdict(tmp_path):
    def verdict(recorder, answer):
        recorder.add(0, json.dumps(answer).encode(), Placement(0, 0, 160, 120))
        try:
            recorder.write(tmp_path / "out.json")
        except ModelFailed as failure:
            return failure.detail
        return "taken"

    return verdict


def robots(*boxes, score=0.5):
    return [{"class": 0, "box": box, "score": score} for box in boxes]


@pytest.mark.parametrize(("score", "expected"), [(1, "fractions"), (0, "taken")])
def test_keypoints_in_fractions_of_the_frame_are_refused(verdict, score, expected):
    answer = {"keypoints": [[[0.5, 0.2], [0.5, 0.9]]], "scores": [score]}
    assert expected in verdict(PoseRecorder(IMAGES, CLASSES[:1]), answer)


@pytest.mark.parametrize(
    ("detections", "expected"),
    [
        pytest.param(robots([100, 80, 120, 100]) * 3 + robots([5, 5, 20, 20]) * 2, "corners", id="corners"),
        pytest.param(robots([20, -30, 110, 200]) * 8, "taken", id="a robot taller than the frame"),
        pytest.param(robots([10, 30, 90, 130], *[[10, 5, 90, 110]] * 7), "taken", id="one box reaches out"),
        pytest.param(robots([0.5, 0.5, 1, 1], score=0), "taken", id="a box as a filler"),
        pytest.param([{"class": 1, "point": [0.5, 0.5], "score": 0}], "taken", id="a point as a filler"),
    ],
)
def test_only_evident_mistakes_are_refused(verdict, detections, expected):
    assert expected in verdict(AnswerRecorder(IMAGES, CLASSES), {"detections": detections})
