import json
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest
import yaml
from PIL import Image

from curation.synthetic import write_split
from tests.support.command import torsobench, torsobench_json
from tests.support.recordings import game, next_frame, photograph, turned


def save(path, image, quality=90):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix, image, (cv2.IMWRITE_JPEG_QUALITY, quality))[1])


def scene(seed, number):
    """One in seven looks down, and sees little but turf and perhaps a line."""
    return turned(game(seed, number), pitch=55 * (number % 7 == 6))


def plant(root, *, public, distinct, copied):
    """Copies are named KIND-NUMBER. The distinct scenes stand in the very halls of the public ones."""
    rng = np.random.default_rng(0)
    for number in range(public):
        original, hall = scene(5, number), [5, number % 20]
        image = photograph(original, hall, rng)
        save(root / f"public/{number}.jpg", image)
        if number < copied:
            save(root / f"new/recompressed-{number}.jpg", image, 25)
            save(root / f"new/resized-{number}.jpg", cv2.resize(image, (150, 150)), 75)
            for degrees in (1, 3):
                later = photograph(next_frame(original, rng, degrees), hall, rng)
                save(root / f"new/turned{degrees}-{number}.jpg", later)
    for number in range(distinct):
        save(root / f"new/distinct-{number}.jpg", photograph(scene(6, number), [5, number % 20], rng))


def overlap(*arguments):
    result = torsobench("split", "overlap", *arguments, "--json")
    found = json.loads(result.stdout)
    assert result.exit_code == bool(found["matches"])
    return found


def tally(root):
    """By kind: the matches with the right original, and for distinct scenes all matches."""
    found = overlap(root / "new", root / "public")
    counts = dict.fromkeys(("recompressed", "resized", "turned1", "turned3", "distinct"), 0)
    for match in found["matches"]:
        kind, original = match["image"].split("-")
        counts[kind] += kind == "distinct" or match["public"] == str(root / "public" / original)
    return counts | {"featureless": len(found["featureless"])}


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    root = tmp_path_factory.mktemp("overlap")
    plant(root, public=30, distinct=30, copied=6)
    return root


def test_planted_copies_are_found_and_distinct_scenes_are_not(planted):
    counts = tally(planted)
    assert [counts[kind] for kind in ("recompressed", "resized", "turned1", "distinct")] == [6, 6, 6, 0]


@pytest.mark.parametrize("border", ["fisheye", "bars"])
def test_a_black_border_makes_no_match_and_hides_none(planted, tmp_path, border):
    visible = np.zeros((240, 320, 3), np.uint8)
    if border == "fisheye":
        cv2.circle(visible, (160, 120), 145, (255, 255, 255), cv2.FILLED)
    else:
        visible[30:-30] = 255
    for file in planted.rglob("*.jpg"):
        save(tmp_path / file.relative_to(planted), cv2.resize(cv2.imread(str(file)), (320, 240)) & visible)
    counts = tally(tmp_path)
    assert [counts[kind] for kind in ("recompressed", "resized", "turned1", "distinct")] == [6, 6, 6, 0]


@pytest.mark.slow
def test_rates_of_found_copies_and_of_false_matches(tmp_path):
    plant(tmp_path, public=1000, distinct=500, copied=100)
    counts = tally(tmp_path)
    print(counts)
    assert min(counts["recompressed"], counts["resized"], counts["turned1"]) >= 98
    assert counts["turned3"] >= 85
    assert counts["distinct"] <= 5


def test_copies_of_the_real_frames_are_found(shared, planted, tmp_path):
    frames, expected = shared / "data/torso21/frames", {}
    for file in frames.iterdir():
        image = cv2.imread(str(file))
        height, width, _ = image.shape
        motion = cv2.getRotationMatrix2D((width / 2, height / 2), 1, 1.01) + np.array(
            [[0, 0, 14], [0, 0, -9]]
        )
        variants = {
            "same.bmp": image,
            "recompressed.jpg": image,
            "small.png": cv2.resize(image, (160, 120)),
            "large.jpg": cv2.resize(image, (1920, 1080)),
            "dark.jpg": cv2.convertScaleAbs(image, alpha=0.6),
            "moved.jpg": cv2.warpAffine(image, motion, (width, height), borderMode=cv2.BORDER_REFLECT),
        }
        for name, variant in variants.items():
            save(tmp_path / file.stem / name, variant, 20)
            expected[f"{file.stem}/{name}"] = (str(file), name == "same.bmp")
    matches = overlap(tmp_path, planted / "public", frames)["matches"]
    assert len(expected) == 12
    assert {match["image"]: (match["public"], match["identical"]) for match in matches} == expected
    one, other = (tmp_path / file.stem for file in frames.iterdir())
    assert not overlap(one, other, planted / "public")["matches"]


def test_featureless_frames_match_only_when_identical_and_are_named(tmp_path):
    rng = np.random.default_rng(0)
    for side in ("new", "public"):
        for number in range(5):
            save(tmp_path / side / f"{number}.jpg", rng.normal((50, 130, 40), 3, (480, 640, 3)).astype("u1"))
    shutil.copyfile(tmp_path / "public/3.jpg", tmp_path / "new/0.jpg")
    found = overlap(tmp_path / "new", tmp_path / "public")
    assert [(match["image"], match["identical"]) for match in found["matches"]] == [("0.jpg", True)]
    assert found["featureless"] == ["1.jpg", "2.jpg", "3.jpg", "4.jpg"]


def test_a_split_is_copied_without_its_matches_and_the_pairs_are_drawn(tmp_path):
    new, public, clean = (tmp_path / name for name in ("new", "public", "clean"))
    write_split(new, count=5, seed=1, size=(160, 120))
    write_split(public, count=5, seed=2, size=(160, 120))
    leaked, *others = sorted((new / "images").iterdir())
    shutil.copyfile(next((public / "images").iterdir()), leaked)
    result = torsobench("split", "overlap", new, public, "--output", clean, "--sheet", tmp_path / "pairs.jpg")
    assert result.exit_code == 1
    assert f"1 of 5 images match one of 5 public ones.\n  {leaked.name}  {public}" in result.stdout
    assert Image.open(tmp_path / "pairs.jpg").height > 200
    assert leaked.exists()
    assert list(yaml.safe_load((clean / "annotations.yaml").read_text())["images"]) == [
        one.name for one in others
    ]
    assert len(list((clean / "segmentations").iterdir())) == 4
    (public / "annotations.yaml").unlink()
    found = torsobench_json("split", "overlap", clean, public)
    assert found == {"images": 4, "public_images": 5, "matches": [], "featureless": []}


def test_images_that_cannot_be_seen_are_never_passed_over(planted, tmp_path):
    def refusal(*arguments):
        result = torsobench("split", "overlap", planted / "new", *arguments)
        assert result.exit_code == 2
        return result.stderr

    assert "holds no images" in refusal(tmp_path)
    (tmp_path / "cut.jpg").write_bytes((planted / "public/0.jpg").read_bytes()[:3000])
    assert "cut.jpg cannot be read" in refusal(tmp_path)
    assert "not there yet" in refusal(planted / "public", "--sheet", tmp_path / "cut.jpg")
    (tmp_path / "annotations.yaml").write_text("images: {a.png: {width: 4, height: 3, annotations: []}}")
    assert "1 of its 1 images are missing" in refusal(tmp_path)


def test_it_needs_no_pytorch(planted):
    program = "import sys; sys.modules['torch'] = None; from torsobench.cli import main; main()"
    command = [sys.executable, "-c", program, "split", "overlap", planted / "new", planted / "public"]
    assert "match one of 30" in subprocess.run(command, capture_output=True, text=True).stdout
