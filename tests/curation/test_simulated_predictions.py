import json

import numpy as np
import pytest
import yaml

from curation.simulated_predictions import simulate
from curation.synthetic import write_split
from tests.support.command import torsobench_json


@pytest.fixture(scope="module")
def labels_file(tmp_path_factory):
    return write_split(tmp_path_factory.mktemp("split"), count=60, seed=0, size=(160, 120))


@pytest.fixture
def score(tmp_path):
    def scorecard(results, labels):
        (tmp_path / "results.json").write_text(json.dumps(results))
        return torsobench_json("score", tmp_path / "results.json", "--labels", labels)

    return scorecard


@pytest.mark.parametrize(("layout", "classes"), [("reality", 6), ("simulation", 7)])
def test_labels_sent_back_score_an_ap_of_one(tmp_path, score, layout, classes):
    labels = write_split(tmp_path / "split", count=20, seed=3, size=(160, 120), layout=layout)
    results = simulate(labels, skill=1, seed=0)
    shown = [
        annotation
        for entry in yaml.load(labels.read_bytes(), yaml.CSafeLoader)["images"].values()
        for annotation in entry["annotations"]
        if annotation["in_image"] and annotation["type"] not in ("obstacle", "field edge")
    ]
    assert len(results) == len(shown)
    assert [figures["ap"] for figures in score(results, labels)["classes"].values()] == pytest.approx(
        [1] * classes
    )


def test_more_skill_scores_higher(labels_file, score):
    aps = [
        score(simulate(labels_file, skill=skill, seed=1), labels_file)["summary"]["ap50"]
        for skill in (0, 0.3, 0.6, 0.9)
    ]
    assert aps[0] == 0
    assert (np.diff(aps) > 0.15).all()
    assert aps[-1] < 0.97


def test_skill_can_differ_by_class_and_leave_classes_out(labels_file, score):
    results = simulate(labels_file, skill={"ball": 0.95, "robot": 0.4}, seed=1)
    classes = score(results, labels_file)["classes"]
    assert {result["category_id"] for result in results} == {1, 3}
    assert classes["ball"]["ap50"] > classes["robot"]["ap50"] + 0.3


def test_results_follow_the_seed_and_have_scores_between_zero_and_one(labels_file):
    first, again, other = (simulate(labels_file, skill=0.5, seed=seed) for seed in (1, 1, 2))
    assert first == again != other
    assert all(0 < result["score"] <= 1 for result in first)


@pytest.mark.parametrize(
    "hard", [{"blurred": True}, {"concealed": True}, {"vector": [[300, 200], [310, 210]]}], ids=str
)
def test_hard_objects_are_found_less_often(tmp_path, score, hard):
    aps = []
    for name, change in (("easy", {}), ("hard", hard)):
        ball = {"type": "ball", "in_image": True, "vector": [[300, 200], [360, 260]]} | change
        images = {f"{n}.png": {"width": 640, "height": 480, "annotations": [ball]} for n in range(300)}
        labels = tmp_path / f"{name}.yaml"
        labels.write_text(yaml.dump({"images": images}))
        aps.append(score(simulate(labels, skill=0.7, seed=0), labels)["summary"]["ap50"])
    assert aps[0] > aps[1] + 0.1


@pytest.mark.parametrize("skill", [1.2, -0.1, {"bal": 0.5}])
def test_a_skill_that_means_nothing_is_an_error(labels_file, skill):
    with pytest.raises(ValueError, match="skills from 0 to 1"):
        simulate(labels_file, skill=skill, seed=0)
