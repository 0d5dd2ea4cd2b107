import json

import numpy as np
import pytest

from evaluator.errors import Refused
from evaluator.sandbox.frame_protocol import pack_array
from evaluator.sandbox.model_side import Placement
from evaluator.splits.split import Catalogue
from evaluator.tracks import get_track
from evaluator.tracks.protocol import Upload
from tests.support.patch_split import write_patch_split

TRACK = get_track("detection")
LETTERBOXED = Placement(0, 30, 320, 180)
"""Where row 1, of 1280 by 720 pixels, lies in a frame of 320 by 240."""


@pytest.fixture(scope="module")
def located(tmp_path_factory):
    metadata = {"input_camera": "top", "input_horizon": "[0.25, 0.5]", "location": "Hamburg"}
    return TRACK.read_split(write_patch_split(tmp_path_factory.mktemp("split"), 3, metadata=metadata))


@pytest.fixture
def frames(located):
    return TRACK.models.frames(located.split, located.image_files())


@pytest.fixture
def read_back(located, frames, tmp_path):
    def read_back(answer):
        recorder = frames.new_recorder()
        recorder.add(0, b'{"detections":[]}', LETTERBOXED)
        recorder.add(1, json.dumps(answer, default=pack_array).encode(), LETTERBOXED)
        recorder.write(tmp_path / "out")
        catalogue = Catalogue(located.split.images, located.split.classes)
        return TRACK.read_predictions(Upload(tmp_path / "out", "out"), catalogue)

    return read_back


def test_answers_come_back_in_the_images_own_pixels(read_back):
    listed = [
        {"class": "BALL", "box": [10, 40, 5, 6], "score": 0.5},
        {"class": "l-intersection", "point": [100, 130], "score": 0.25},
        {"class": 1, "polygon": [[0, 30], [2, 30], [2, 50], [0, 50]]},
    ]
    found = read_back({"detections": listed, "boxes": np.array([[1, 31, 2, 3, 0.75, 2]])})
    assert found.image_rows.tolist() == [1] * 4
    assert found.class_rows.tolist() == [0, 3, 1, 2]
    assert found.scores.tolist() == [0.5, 0.25, 1, 0.75]
    assert found.boxes.tolist() == [[40, 40, 20, 24], [368, 382, 64, 36], [0, 0, 8, 80], [4, 4, 8, 12]]
    assert found.is_point.tolist() == [False, True, False, False]
    assert found.polygons.tolist() == [[[0, 0], [8, 0], [8, 80], [0, 80]]]


def test_clipping_cuts_at_the_image_and_spares_intersections(read_back):
    table = np.array([[-5, 20, 15, 20, 1, 2], [310, 200, 20, 30, 1, 0], [-5, 20, 15, 20, 1, 3]])
    assert read_back({"boxes": table}).boxes[0].tolist() == [-20, -40, 60, 80]
    clipped = read_back({"boxes": table, "clip": True}).boxes.tolist()
    assert clipped == [[0, 0, 40, 40], [1240, 680, 40, 40], [-20, -40, 60, 80]]


def test_no_detections_are_a_valid_file(read_back):
    assert len(read_back({"boxes": np.empty((0, 6))})) == 0


def test_the_best_thousand_are_kept_in_their_order(read_back):
    table = np.tile([50.0, 60, 5, 6, 0, 0], (1200, 1))
    table[:, 4] = np.random.default_rng(0).permutation(1200)
    assert read_back({"boxes": table}).scores.tolist() == [score for score in table[:, 4] if score >= 200]


def test_one_wild_box_does_not_spoil_the_file(read_back):
    assert len(read_back({"detections": [{"class": 0, "box": [-1e308, 1e308, 1e308, 5]}]})) == 1


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ({"detections": [{"class": "bal", "box": [0, 0, 9, 9]}]}, "no class 'bal'. The classes are 0 ball, "),
        ({"detections": [{"class": -1, "box": [0, 0, 9, 9]}]}, "no class -1"),
        ({"detections": [{"class": 0}]}, "exactly one of"),
        ({"detections": [{"class": 0, "box": [0, 0, 9, 9], "confidence": 1}]}, "unknown field `confidence`"),
        ({"detections": [{"class": 0, "point": [5, 5]}]}, "takes no `point`"),
        ({"detections": [{"class": 0, "box": [9, 9, -1, 1]}]}, "negative"),
        ({"boxes": np.array([[0, 0, 9, 9, np.nan, 0]])}, "not finite"),
        ({"boxes": np.array([[0, 0, 9, 9, 1, 0.5]])}, "not a class"),
        ({"boxes": np.zeros((6, 2))}, "six values"),
        ({"boxes": {"type": "float32", "shape": [2, 6], "base64": "AAAA"}}, "3 bytes are not"),
    ],
)
def test_malformed_answers_name_the_cause(read_back, answer, message):
    with pytest.raises(ValueError, match=message):
        read_back(answer)


def test_only_declared_inputs_reach_a_model(frames):
    assert frames.inputs == ["camera", "horizon"]
    assert frames.load(1).inputs == {"camera": "top", "horizon": [0.25, 0.5]}
    assert frames.load(1).image.shape == (720, 1280, 3)


def test_practice_has_the_same_inputs_without_the_splits_figures(located):
    practice = TRACK.models.practice_frames(located.split)
    assert [practice.load(row).inputs for row in practice.rows] == [{"camera": "top", "horizon": [0, 0]}] * 7


def test_missing_images_are_refused(located):
    with pytest.raises(Refused, match=r"1 of 3 are missing, such as 'secret-2\.png'"):
        TRACK.models.frames(located.split, [*located.image_files()[:2], None])
