import shutil

import numpy as np
import pytest
from PIL import Image

from curation.subsets import write_subset
from curation.torso_file import TorsoFile
from tests.support.curating import entry, files_in, label, refusal, split, unlabelled, write_split

EDGE = label("field edge", (140, 30), (20, 30))


def mask_of(folder, stem="a"):
    return np.asarray(Image.open(folder / "segmentations" / f"{stem}.png"))[..., 0]


@pytest.fixture
def folder(tmp_path):
    """A line across the turf, behind a robot, a ball and a post, and a white stripe on the wall."""
    things = (
        label("robot", (20, 60), (40, 100)),
        label("ball", (60, 70), (84, 94)),
        label("goalpost", (110, 10), (120, 10), (120, 100), (110, 100)),
    )
    write_split(tmp_path, {"a.png": entry(EDGE, *things), "b.png": entry(), "c.png": unlabelled()})
    pixels = np.full((120, 160, 3), (30, 130, 30), np.uint8)
    pixels[10:14] = pixels[80:84] = 240
    for name in ("a.png", "b.png"):
        Image.fromarray(pixels).save(tmp_path / "images" / name)
    return tmp_path


def test_lines_lie_on_the_field_and_not_on_objects(folder):
    output = split("masks", folder)

    expected = np.zeros((120, 160), np.uint8)
    expected[30:] = 255
    expected[80:84] = 127
    expected[80:84, 20:40] = expected[80:84, 60:84] = expected[80:84, 110:120] = 255
    mask = mask_of(folder)
    assert np.array_equal(mask > 0, expected > 0)
    assert not (mask[expected != 127] == 127).any()
    assert (mask[expected == 127] == 127).mean() > 0.95
    assert mask_of(folder, "b").min() == 127
    assert "since no edge is labelled: 1" in output
    assert not (folder / "segmentations" / "c.png").exists()


def test_a_corrected_mask_is_never_replaced(folder):
    split("masks", folder)
    Image.new("RGB", (160, 120), (254,) * 3).save(folder / "segmentations" / "a.png")
    before = files_in(folder)
    report = split("check", folder, exit_code=1)
    assert "b.png: Its mask is as it was proposed" in report
    assert "a.png: Its mask" not in report

    split("masks", folder, "--contrast", 255)
    assert files_in(folder) == before

    split("masks", folder, "--contrast", 255, "--redo")
    assert (mask_of(folder, "a") == 254).all()
    assert (mask_of(folder, "b") == 255).all()


def test_faults_are_named(folder):
    Image.new("RGB", (80, 60)).save(folder / "images" / "b.png")
    assert "has not the size" in refusal("masks", folder)
    (folder / "images" / "b.png").unlink()
    assert "'b.png' is missing" in refusal("masks", folder)
    write_split(folder, {"x.png": entry(), "x.jpg": entry()})
    assert "would share the mask 'x.png'" in refusal("masks", folder)


REAL = {
    1: entry(
        label("ball", (227, 97), (259, 129)), label("robot", (198, 18), (259, 120)), width=800, height=600
    ),
    2: entry(
        label("field edge", (3, 97), (535, 58), (620, 81)),
        label("ball", (287, 238), (351, 304)),
        label("goalpost", (583, 0), (596, 0), (592, 155), (581, 154)),
        width=620,
        height=480,
    ),
}
"""Model-labelled: the two frames come without labels. The edge is read off the second one's mask."""


@pytest.mark.parametrize(("number", "lowest"), [(1, 0.72), (2, 0.58)])
def test_against_the_real_masks(shared, tmp_path, number, lowest):
    data = shared / "data/torso21"
    write_split(tmp_path, {"a.png": REAL[number]})
    shutil.copyfile(data / f"frames/segmentation_{number}_1.png", tmp_path / "images" / "a.png")
    split("masks", tmp_path)
    ours, real = (
        mask_of(tmp_path),
        np.asarray(Image.open(data / f"masks/segmentation_{number}_0.png"))[..., 0],
    )

    def iou(first, second):
        return (first & second).sum() / (first | second).sum()

    assert iou(ours > 0, real > 0) > 0.99
    assert iou(ours == 127, real == 127) > lowest


def test_a_subset_knows_which_masks_are_uncorrected(folder, tmp_path_factory):
    subset = tmp_path_factory.mktemp("subset")
    split("masks", folder)
    write_subset(TorsoFile.read(folder), ["a.png"], subset)
    assert "Masks that nobody has corrected (1)" in split("check", subset)
