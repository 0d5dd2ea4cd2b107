import cv2
import numpy as np

from curation.gestures import write_gesture_split
from tests.support.class_folders import split_of
from tests.support.command import torsobench


def test_a_referees_red_glove_is_on_the_side_of_the_folder(tmp_path):
    split = split_of(write_gesture_split(tmp_path, count=9, seed=1, tasks=["kick"]))
    for path, distance in zip(split.images.paths, split.images.inputs["distance"], strict=True):
        metre = 598_000 / distance
        shoulder_height = cv2.imread(str(tmp_path / path))[int(0.6 * metre) : int(1.25 * metre)].astype(int)
        is_red = shoulder_height[..., 2] > 3 * shoulder_height[..., :2].max(axis=2)
        if not path.startswith("none"):
            side = (np.median(np.nonzero(is_red)[1]) - 320) / metre
            assert 0.3 < (-side if path.startswith("left") else side) < 1.1


def test_a_seed_gives_the_same_clips_and_a_split_is_never_overwritten(tmp_path):
    for name in "ab":
        assert torsobench("split", "clips", tmp_path / name, "--count", 24, "--seed", 3).exit_code == 0
    first, second = (split_of(tmp_path / name, "action") for name in "ab")
    np.testing.assert_array_equal(first.labels["skeletons"], second.labels["skeletons"])
    assert "already there" in torsobench("split", "clips", tmp_path / "a").stderr

    heights = np.ma.masked_equal(first.labels["skeletons"][:, :, 1, 1], 0)
    sinking = heights[:, -5:].mean(axis=1) - heights[:, :5].mean(axis=1)
    by_class = {known.name: sinking[first.labels["classes"] == known.id].mean() for known in first.classes}
    assert by_class["falling"] > 80 and by_class["standup"] < -80 and abs(by_class["standing"]) < 15
