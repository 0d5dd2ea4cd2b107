import json

import numpy as np
import pytest

from evaluator.sandbox.failures import ModelFailed
from evaluator.sandbox.model_side import Placement
from evaluator.splits.split import Images, ObjectClass
from evaluator.tracks.pose.answers import PoseRecorder


def test_keypoints_in_fractions_of_the_frame_are_refused(tmp_path):
    images = Images(np.array([1]), ("a.png",), np.array([640]), np.array([480]), ({},))
    recorder = PoseRecorder(images, [ObjectClass(id=1, name="robot", keypoints=("head", "foot"))])
    answer = {"keypoints": [[[0.5, 0.2], [0.5, 0.9]]], "scores": [1]}
    recorder.add(0, json.dumps(answer).encode(), Placement(0, 0, 160, 120))
    with pytest.raises(ModelFailed) as caught:
        recorder.write(tmp_path / "out.json")
    assert "fractions" in caught.value.detail
