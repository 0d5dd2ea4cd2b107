import json

import numpy as np
import pytest

from evaluator.sandbox.frame_protocol import pack_array
from evaluator.sandbox.model_side import Placement
from tests.support.pose_cases import SIX, TRACK, category, document, read, split_of

LETTERBOX = Placement(0, 4, 160, 120)
POINTS = np.arange(12).reshape(6, 2) * 5 + 10


@pytest.fixture
def recorded(tmp_path):
    def recorded(answer, categories=None):
        split = split_of(tmp_path, document([], images=2, categories=categories))
        frames = TRACK.models.frames(split, [tmp_path, tmp_path])
        assert frames.keypoints == SIX
        recorder = frames.new_recorder()
        recorder.add(1, json.dumps(answer, default=pack_array).encode(), LETTERBOX)
        recorder.add(0, b'{"keypoints": [], "scores": []}', LETTERBOX)
        recorder.write(tmp_path / "run.json")
        return read(tmp_path, split, (tmp_path / "run.json").read_bytes())

    return recorded


@pytest.mark.parametrize("as_sent", [np.array, lambda values: np.array(values).tolist()])
def test_answers_are_mapped_back_through_the_letterbox(recorded, as_sent):
    poses = recorded({"keypoints": as_sent([POINTS]), "scores": as_sent([0.5])})
    assert poses.points.tolist() == [((POINTS - (0, 4)) * 4).tolist()]
    assert (poses.image_rows.tolist(), poses.scores.tolist()) == ([1], [0.5])


def test_the_best_twenty_of_each_class_are_kept_and_a_wild_point_spoils_nothing(recorded):
    answer = {"keypoints": np.array([POINTS] * 30 + [POINTS * 1e30]), "scores": [*range(30), 0]}
    poses = recorded(answer | {"classes": [0] * 30 + [1]}, [category(6), category(6, 7, "referee")])
    assert poses.scores.tolist() == [*range(29, 9, -1), 0]
    assert poses.class_rows.tolist() == [0] * 20 + [1]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"keypoints": np.array([POINTS[:5]])}, "x and y of 6 points"),
        ({"keypoints": [[[1, 2], [1]]]}, "differ in length"),
        ({"keypoints": np.array([POINTS * np.nan])}, "not finite"),
        ({"scores": [1, 1]}, "one value for each"),
        ({"classes": [1]}, "from 0 to 0"),
    ],
)
def test_a_bad_answer_names_its_fault(recorded, changes, words):
    with pytest.raises(ValueError, match=words):
        recorded({"keypoints": np.array([POINTS]), "scores": [1]} | changes)
