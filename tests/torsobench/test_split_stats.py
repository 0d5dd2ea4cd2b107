import json

import cv2
import numpy as np
import pytest
from PIL import Image

from tests.support.command import torsobench, torsobench_json
from tests.support.curating import entry, label, refusal, split, unlabelled, write_split

ROBOT = label("robot", (0, 0), (80, 30))


@pytest.fixture
def folder(tmp_path):
    return write_split(
        tmp_path / "split",
        {
            "a.png": entry(label("ball", (0, 0), (160, 120)), *[ROBOT] * 6, metadata={"League": "[red]SPL"}),
            "b.png": entry(ROBOT, width=320, height=240, metadata={"league": "HSL"}),
            "c.png": entry(label("L-Intersection", (80, 60)), metadata={"League": "hsl"}),
            "d.png": entry(),
        },
    )


def test_counts_and_densities(folder):
    statistics = torsobench_json("split", "stats", folder)
    ball, robot = statistics["classes"]["ball"], statistics["classes"]["robot"]
    assert (statistics["images"], statistics["labels"], robot["labels"]) == (4, 9, 7)
    assert robot["per_image"] == [0.5, 0.25, 0, 0, 0, 0.25]
    assert statistics["metadata"] == {"League": {"HSL": 2, "[red]SPL": 1}}
    assert statistics["sizes"] == {"160 × 120": 3, "320 × 240": 1}
    expected = np.zeros((48, 64))
    expected[:12, :32], expected[:6, :16] = 6 / 4, 7 / 4
    assert np.array_equal(robot["density"], expected)
    assert np.mean(ball["density"]) == pytest.approx(np.pi / 4 / 4, rel=0.01)


def test_any_quadrilateral_covers_the_cells_that_opencv_finds_inside_it(tmp_path):
    posts = np.random.default_rng(0).uniform(-20, 170, (12, 4, 2)).astype(np.float32)
    write_split(tmp_path, {"a.png": entry(*(label("goalpost", *post.tolist()) for post in posts))})
    expected = [
        [
            sum(cv2.pointPolygonTest(post, (x, y), False) > 0 for post in posts)
            for x in np.arange(1.25, 160, 2.5)
        ]
        for y in np.arange(1.25, 120, 2.5)
    ]
    assert torsobench_json("split", "stats", tmp_path)["classes"]["goalpost"]["density"] == expected


def test_masks_are_counted_beside_the_labels(tmp_path):
    write_split(tmp_path, {"a.png": entry(), "b.png": entry()})
    (tmp_path / "segmentations").mkdir()
    mask = np.zeros((120, 160), np.uint8)
    mask[60:] = 255
    Image.fromarray(mask).save(tmp_path / "segmentations" / "a.png")
    assert "The masks are left out" in split("stats", tmp_path)
    mask[90:] = 127
    Image.fromarray(mask).save(tmp_path / "segmentations" / "b.png")
    classes = torsobench_json("split", "stats", tmp_path)["classes"]
    assert (classes["field"]["labels"], classes["lines"]["labels"]) == (2, 1)
    assert [row[0] for row in classes["lines"]["density"]] == [0] * 36 + [0.5] * 12


def test_the_terminal_and_the_picture(folder, tmp_path):
    picture = tmp_path / "heatmaps.png"
    output = split("stats", folder, "--heatmaps", picture)
    assert "robot 7 50.0% 25.0% 0.0% 0.0% 0.0% 25.0%" in " ".join(output.split())
    assert "[red]SPL" in output
    with Image.open(picture) as sheet:
        centre, corner = (sum(sheet.getpixel(at)) for at in ((216, 200), (26, 58)))
    assert centre > 5 * corner
    assert "exists already" in refusal("stats", folder, "--heatmaps", picture)


def test_images_that_are_not_labelled_are_left_out(tmp_path):
    write_split(tmp_path, {"a.png": entry(ROBOT), "b.png": unlabelled()})
    result = torsobench("split", "stats", tmp_path, "--json")
    assert json.loads(result.stdout)["classes"]["robot"]["per_image"][1] == 1
    assert "not labelled yet are left out: 1" in result.stderr


def test_a_track_without_a_survey_has_totals(tmp_path):
    split("clips", tmp_path, "--count", 12, "--seed", 1)
    statistics = torsobench_json("split", "stats", tmp_path, "--track", "action")
    assert statistics["labels"] == statistics["images"] == 12
    assert "falling" in split("stats", tmp_path, "--track", "action")


def test_the_real_labels(shared):
    statistics = torsobench_json("split", "stats", shared / "data/torso21/reality-test")
    assert [own["labels"] for own in statistics["classes"].values()] == [911, 1142, 1085, 1522, 1277, 1043]
    assert len(statistics["metadata"]["Location"]) == 12
