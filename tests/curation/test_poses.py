import json

import cv2
import numpy as np
import pytest

from curation.simulated_poses import simulate_poses
from evaluator.skeletons import NAO_KEYPOINTS
from tests.support.command import torsobench, torsobench_json


def draw(folder, count):
    assert (
        torsobench("split", "poses", folder, "--count", count, "--seed", 5, "--size", "320x240").exit_code
        == 0
    )
    return folder / "annotations.json"


@pytest.fixture(scope="module")
def labels_file(tmp_path_factory):
    return draw(tmp_path_factory.mktemp("poses"), 24)


def test_keypoints_lie_on_their_robots(labels_file):
    labels = json.loads(labels_file.read_text())
    files = {image["id"]: labels_file.parent / "images" / image["file_name"] for image in labels["images"]}
    on_shirt = []
    for one in labels["annotations"]:
        points, (left, top, width, height) = np.reshape(one["keypoints"], (18, 3)), one["bbox"]
        in_sight = points[points[:, 2] == 2, :2]
        assert ((in_sight >= (left - 1, top - 1)) & (in_sight <= (left + width + 1, top + height + 1))).all()
        assert one["area"] <= width * height
        x, y, seen = points[NAO_KEYPOINTS.index("r_sho")].astype(int)
        if seen == 2:
            blue, green, red = cv2.imread(str(files[one["image_id"]]))[y, x].astype(int)
            on_shirt.append(max(blue, red) > green + 25)
    assert len(on_shirt) > 10 and np.mean(on_shirt) > 0.75


def test_a_seed_gives_the_same_labels(tmp_path):
    assert draw(tmp_path / "a", 2).read_bytes() == draw(tmp_path / "b", 2).read_bytes()


def test_more_skill_scores_more(labels_file, tmp_path):
    scores = []
    for skill in (0.4, 0.8, 1):
        (tmp_path / "poses.json").write_text(json.dumps(simulate_poses(labels_file, skill=skill, seed=0)))
        card = torsobench_json("score", tmp_path / "poses.json", "--labels", labels_file, "--track", "pose")
        scores.append(card["summary"]["ap"])
    assert scores[0] < scores[1] < scores[2] == pytest.approx(1)
