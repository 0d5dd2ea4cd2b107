import json

import numpy as np
import pytest

from evaluator.errors import Refused
from tests.support import class_folders, pose_cases
from tests.support.prediction_files import read

COLUMNS, ROW = "image,class,x,y,w,h", "pitch-a,ball,10,20,30,40"
ENTRY = {"image_id": "pitch-a", "category_id": 1, "bbox": [10, 20, 30, 40]}
POINTS = np.arange(12.0).reshape(6, 2) * 10


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (f"{COLUMNS},certainty\n{ROW},0.9", "line 1: .*column 7, 'certainty'"),
        (f"Run 3\n{COLUMNS},Konfidenz\n{ROW},0.9".replace(",", ";").replace(".", ","), "line 2: .*'Konf"),
        (f"{COLUMNS},note,sure\npitch-b,,,,,,,\n{ROW},fine,93%", "column 8, 'sure'"),
        (f"{COLUMNS},\n{ROW},1e-3", "column 7, ''"),
        ([ENTRY | {"certainty": 0.9}], "'certainty'"),
        ({"annotations": [ENTRY | {"area": 0.5, "attributes": {"p": 0.04}}]}, "'p'"),
    ],
)
def test_scores_under_an_unknown_name_are_refused(tmp_path, content, named):
    with pytest.raises(Refused, match=f"{named}.*call .*`score`"):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("content", "score"),
    [
        (f"{COLUMNS},score,speed\n{ROW},0.9,0.5", 0.9),
        (f"{COLUMNS},note\n{ROW},frame 3", 1),
        (f",{COLUMNS},id,area,class_id\n0,{ROW},7,1200,1", 1),
        ([ENTRY | {"score": 0.9, "speed": 0.5}], 0.9),
        ({"annotations": [ENTRY | {"id": 7, "area": 0.5, "attributes": {"rotation": 0.0}}]}, 1),
    ],
)
def test_other_columns_do_no_harm(tmp_path, content, score):
    assert read(tmp_path, content).scores.tolist() == [score]


def test_a_keypoints_own_score_is_not_taken_for_the_skeletons(tmp_path):
    split = pose_cases.split_of(tmp_path, pose_cases.document([pose_cases.label(1, POINTS)]))
    header = ",".join(f"{name}_{value}" for name in pose_cases.SIX for value in ("x", "y", "score"))
    row = ",".join(map(str, pose_cases.triples(POINTS, 0.9)))

    assert len(pose_cases.read(tmp_path, split, f"image,{header}\nframe1.png,{row}".encode())) == 1
    with pytest.raises(Refused, match="'certainty'"):
        pose_cases.read(tmp_path, split, f"image,{header},certainty\nframe1.png,{row},0.5".encode())


def test_clips_need_their_probabilities_and_gestures_do_not(tmp_path):
    def answers(split, as_json):
        name, kind = split.images.names[0], split.classes[0].name
        entry = {"image": name, "class": kind, "certainty": 0.2}
        content = json.dumps([entry]) if as_json else f"image,class,certainty\n{name},{kind},0.2"
        return class_folders.read_answers(split, tmp_path / "mine", content, None)

    clips = class_folders.split_of(class_folders.write_clips(tmp_path / "clips"), "action")
    gestures = class_folders.split_of(class_folders.write_gestures(tmp_path / "gestures"))
    for as_json in (False, True):
        assert len(answers(gestures, as_json)) == 1
        with pytest.raises(Refused, match="'certainty'"):
            answers(clips, as_json)
