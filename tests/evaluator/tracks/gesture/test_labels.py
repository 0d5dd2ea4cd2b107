import pytest

from evaluator.errors import Refused
from evaluator.splits.storage import pack, unpack
from evaluator.tracks import get_track
from tests.support.class_folders import KICK, READY, split_of, write_gestures
from tests.support.command import torsobench, torsobench_json


def test_a_files_name_gives_its_distance_and_recording(tmp_path):
    write_gestures(tmp_path, ("Ready", "none"), count=1)
    first = next((tmp_path / "Ready").iterdir())
    for name in ("12 8400.PNG", "13 4499.6 GO 2025 v1.2.png", "._12 8400.png", "notes.txt"):
        (tmp_path / "none" / name).write_bytes(first.read_bytes())
    split = unpack(pack(split_of(tmp_path)))
    rows = zip(split.labels["classes"], split.images.inputs["distance"], split.images.metadata, strict=True)
    found = dict(zip(split.images.paths, rows, strict=True))
    assert [known.name for known in split.classes] == ["ready", "none"] and len(found) == 4
    assert found["none/12 8400.PNG"] == (1, 8400, {"distance": "7.5 m and more"})
    assert found["none/13 4499.6 GO 2025 v1.2.png"] == (
        1,
        4500,
        {"distance": "4.5 to 6 m", "recording": "GO 2025 v1.2"},
    )


@pytest.mark.parametrize(
    ("path", "is_image", "cause"),
    [
        ("left/frame.png", True, "gives no distance"),
        ("left/1 0.png", True, "gives no distance"),
        ("left/1 2000.png", False, "cannot be read as an image"),
        ("rihgt/1 2000.png", True, "Did you mean 'right'"),
    ],
)
def test_a_stray_file_is_refused_and_not_skipped(tmp_path, path, is_image, cause):
    write_gestures(tmp_path)
    image = next((tmp_path / "left").iterdir()).read_bytes()
    (tmp_path / path).parent.mkdir(exist_ok=True)
    (tmp_path / path).write_bytes(image if is_image else b"text")
    with pytest.raises(Refused, match=cause):
        split_of(tmp_path)


def test_a_cut_off_image_is_refused_before_anybody_needs_its_pixels(tmp_path):
    file = next((write_gestures(tmp_path) / "left").iterdir())
    file.write_bytes(file.read_bytes()[:-20])
    with pytest.raises(Refused, match="cannot be read as an image"):
        get_track("gesture").read_split(tmp_path).image_files()


def test_the_predictions_choose_the_task_where_they_can(tmp_path):
    split, file = write_gestures(tmp_path / "split", KICK + READY), tmp_path / "mine.csv"
    command = ("score", file, "--labels", split, "--track", "gesture")
    file.write_text("image,class\n7400 2000 secret-none_ready.png,none\n")
    assert torsobench_json(*command)["classes"]["none"]["recall"] == 1 / 4
    assert "Confusion matrix" in torsobench(*command).stdout

    file.write_text("[]")
    assert "--task kick or --task ready" in torsobench(*command).stderr
    assert [*torsobench_json(*command, "--task", "Ready")["classes"]] == ["ready", "none"]
    assert "has no task 'wave'" in torsobench(*command, "--task", "wave").stderr

    file.write_text("image,class\n7400 2000 secret-none_ready.png,redy\n")
    assert "Did you mean 'ready'" in torsobench(*command).stderr
