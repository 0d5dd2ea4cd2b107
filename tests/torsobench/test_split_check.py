import json
import shutil

import pytest
import yaml
from PIL import Image

from curation.synthetic import write_split as draw_split
from tests.support.class_folders import KICK, READY, write_clips, write_gestures
from tests.support.command import torsobench
from tests.support.curating import CLASSES, entry, label, split, unlabelled, write_split
from tests.support.pose_cases import document
from tests.support.pose_cases import label as skeleton

BALL = label("ball", (10, 10), (30, 30))


def findings(path, *options, rare=False):
    result = torsobench("split", "check", path, "--json", *options)
    report = json.loads(result.stdout)
    assert result.exit_code == (1 if report["errors"] else 0)
    assert all(found["cause"] and found["mend"] for found in report["findings"])
    return [found for found in report["findings"] if (found["kind"] == "rare-class") == rare]


def kinds(path):
    return sorted((found["image"] or "", found["kind"]) for found in findings(path))


FAULTY = {
    "duplicate": entry(BALL, BALL),
    "near-duplicate": entry(BALL, label("ball", (10, 10), (30, 31))),
    "contradiction": entry(BALL, {"type": "ball", "in_image": False}),
    "contradiction.2": entry(label("L-Intersection", (5, 5)), label("T-Intersection", (5, 5))),
    "outside": entry(label("robot", (160, 10), (190, 50))),
    "outside.2": entry(label("X-Intersection", (50, 121))),
    "partly-outside": entry(label("robot", (-9, 10), (40, 50))),
    "no-size": entry(label("ball", (0, 10), (0, 30))),
    "no-size.2": entry(label("goalpost", (1, 1), (2, 2), (3, 3), (4, 4))),
    "crossed": entry(label("goalpost", (0, 0), (9, 0), (0, 50), (9, 50))),
    "refused": entry(label("bal", (1, 1), (5, 5))),
    "refused.2": entry(label("goalpost", (0, 0), (9, 0), (0, 50))),
    "refused.3": entry(label("ball", (0, 0), (float("nan"), 5))),
    "refused.4": entry({"in_image": True}),
    "refused.5": entry(id=7000),
    "refused.6": entry(annotations="none"),
    "field-edge": entry(label("field edge", (0, 5))),
    "skipped": entry(BALL | {"in_image": False}),
    "unmentioned": entry(annotations=[BALL]),
    "unmentioned.2": entry(annotations=[]),
    "unmentioned.3": entry(annotations=[label("field edge", (0, 5), (160, 9))]),
    "not-labelled": unlabelled(),
}
SOUND = {
    "empty.png": entry(),
    "border.png": entry(label("L-Intersection", (0, 120)), label("robot", (0, 0), (160, 120))),
    "concave.png": entry(
        label("goalpost", (0, 0), (20, 0), (5, 5), (0, 50)), label("obstacle", (1, 1), (9, 9))
    ),
}


def test_every_fault_is_found_in_one_run_and_nothing_else(tmp_path):
    write_split(tmp_path, SOUND | {f"{name}.png": own for name, own in FAULTY.items()})
    assert kinds(tmp_path) == sorted((f"{name}.png", name.partition(".")[0]) for name in FAULTY)


def test_faults_of_images_and_masks(tmp_path):
    names = ["fine", "gone", "cut", "small", "turned", "no-mask", "small-mask", "blurred-mask", "red-mask"]
    write_split(tmp_path, {f"{name}.jpg": entry() for name in names})
    images, masks = tmp_path / "images", tmp_path / "segmentations"
    masks.mkdir()
    for name in set(names) - {"no-mask"}:
        Image.new("L", (160, 120), 254).save(masks / f"{name}.png")
    (images / "gone.jpg").rename(images / "stray.jpg")
    (images / "cut.jpg").write_bytes((images / "cut.jpg").read_bytes()[:-150])
    Image.new("RGB", (80, 60)).save(images / "small.jpg")
    exif = Image.Exif()
    exif[0x0112] = 3
    Image.new("RGB", (160, 120)).save(images / "turned.jpg", exif=exif)
    Image.new("L", (80, 60)).save(masks / "small-mask.png")
    Image.linear_gradient("L").resize((160, 120)).save(masks / "blurred-mask.png")
    Image.new("RGB", (160, 120), "red").save(masks / "red-mask.png")

    assert dict(kinds(tmp_path)) == {
        "gone.jpg": "missing-image",
        "stray.jpg": "unlisted-image",
        "cut.jpg": "unreadable-image",
        "small.jpg": "wrong-size",
        "turned.jpg": "turned-image",
        "no-mask.jpg": "missing-mask",
        "small-mask.jpg": "bad-mask",
        "blurred-mask.jpg": "bad-mask",
        "red-mask.jpg": "bad-mask",
    }


def test_coco_labels_are_read_past_their_faults_too(tmp_path):
    good = {"image_id": 1, "category_id": 1, "bbox": [1, 1, 5, 5]}
    annotations = [
        good,
        good | {"category_id": 9},
        good | {"bbox": [1, 1, -5, 5]},
        good | {"image_id": 4},
        good,
    ]
    images = [{"id": 1, "file_name": "a.png", "width": 9, "height": 9}, {"id": 2, "width": 0, "height": 9}]
    document = {"images": images, "categories": [{"id": 1, "name": "referee"}], "annotations": annotations}
    (tmp_path / "labels.json").write_text(json.dumps(document))
    causes = [found["cause"] for found in findings(tmp_path) if found["severity"] == "error"]
    places = ["annotations[1]", "annotations[2]", "images[1]", "annotations[3]", "stands twice"]
    assert [place in cause for place, cause in zip(places, causes, strict=True)] == [True] * 5


def test_a_class_in_few_recordings_is_rare_however_many_labels_it_has(tmp_path):
    def rare(with_recordings, *options):
        images = {
            f"{n}.png": entry(
                *([BALL] if n < 200 else []),
                label("robot", (50, 50), (70, 90)),
                metadata={"recording": n // 100} if with_recordings else {},
            )
            for n in range(2000)
        }
        (tmp_path / "labels.json").write_text(json.dumps({"images": images}))
        causes = " ".join(found["cause"] for found in findings(tmp_path, *options, rare=True))
        return [name for name in CLASSES[:3] if f"of {name}:" in causes]

    assert rare(False) == ["goalpost"]
    assert rare(True) == ["ball", "goalpost"]
    assert rare(True, "--public-fraction", 1) == ["goalpost"]


def test_the_terminal_shows_a_few_of_each_kind_as_plain_text(tmp_path):
    images = {f"\x1b[31m{number}.png": unlabelled() for number in range(25)}
    (tmp_path / "annotations.yaml").write_text(yaml.dump({"images": images}))
    output = split("check", tmp_path, exit_code=1)
    assert output.count("?[31m") == 10
    assert "--json lists the other 15" in output
    assert output.endswith("25 images, 0 labels, 25 errors, 1 warning.\n")


@pytest.mark.parametrize("layout", ["reality", "simulation"])
def test_synthetic_splits_are_sound(tmp_path, layout):
    draw_split(tmp_path, count=6, seed=1, size=(160, 120), layout=layout)
    assert findings(tmp_path) == []


def test_the_real_labels_have_one_fault(shared):
    real = shared / "data/torso21/reality-test"
    assert kinds(real) == [("", "no-images"), ("1067-frame360.jpg", "duplicate")]


def test_gesture_folders(tmp_path):
    root = write_gestures(tmp_path, KICK + READY)
    assert kinds(root) == []
    assert len(findings(root, rare=True)) == 5

    first, second, third, fourth = sorted((root / "left").iterdir())
    Image.open(first).save(root / "right/1 2000.bmp")
    shutil.copy(second, root / "left/9000 2000.png")
    shutil.copy(third, root / "none_ready")  # Another task may show the same picture.
    fourth.write_bytes(fourth.read_bytes()[:50])
    assert kinds(root) == [
        (f"left/{fourth.name}", "unreadable-image"),
        ("left/9000 2000.png", "duplicate"),
        ("right/1 2000.bmp", "contradiction"),
    ]

    fourth.write_bytes(b"")
    shutil.copy(third, root / "ready/nameless.png")
    refused, unreadable = findings(root)
    assert "nameless.png: the name gives no distance" in refused["cause"]
    assert unreadable["image"] == f"left/{fourth.name}"


def test_clip_folders(tmp_path):
    root = write_clips(tmp_path)
    assert kinds(root) == []
    assert json.loads(split("stats", root, "--json"))["labels"] == 8

    shutil.copy(root / "falling/secret-falling-0.json", root / "standing/copy.json")
    for folder in ("falling", "standing"):
        (root / folder / "lost.json").write_text("[null]")
    assert kinds(root) == [
        ("falling/lost.json", "empty-clip"),
        ("standing/copy.json", "contradiction"),
        ("standing/lost.json", "empty-clip"),
    ]

    (root / "falling/lost.json").write_text("[[1, 2]]")
    assert kinds(root) == [("", "refused")]


def test_keypoints_that_the_pose_track_refuses(tmp_path):
    labels = [skeleton(image, [(10, 20)] * 6, box=(5, 5, 50, 80)) for image in (1, 2, 3)]
    labels.append(skeleton(1, [(0, 0)] * 6, flags=0))
    labels[1]["keypoints"].pop()
    labels[2]["keypoints"][2] = 7
    (tmp_path / "annotations.json").write_text(json.dumps(document(labels, images=3)))

    short, odd, _no_images = findings(tmp_path)

    assert (short["image"], odd["image"]) == ("frame2.png", "frame3.png")
    assert "annotations[1] has 17 values" in short["cause"] and "annotations[2]" in odd["cause"]
    assert "without keypoints (1).\n3 images, 1 label," in split("check", tmp_path, exit_code=1)
