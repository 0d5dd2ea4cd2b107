import shutil

import cv2
import numpy as np
import pytest
import yaml
from PIL import ExifTags, Image

from curation import torso_file
from tests.support.command import torsobench
from tests.support.curating import entries_in, files_in, label, refusal, split

TABLE = "recording,location,league,donor\nGame 1,Bremen,SPL,Équipe 7\nlab,Hamburg,HSL,\n"


def write_video(path, greys):
    video = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 30, (64, 48))
    for grey in greys:
        video.write(np.full((48, 64, 3), grey, np.uint8))
    video.release()


@pytest.fixture
def table(tmp_path):
    folder = tmp_path / "recordings"
    (folder / "lab").mkdir(parents=True)
    write_video(folder / "Game 1.avi", range(0, 200, 40))
    for number in (9, 10, 11):
        Image.new("RGB", (32, 24), (number, 0, 0)).save(folder / "lab" / f"frame{number}.png")
    (folder / "lab" / "._frame9.png").write_bytes(b"left by macOS")
    (folder / "table.csv").write_text(TABLE)
    return folder / "table.csv"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "split"


def test_frames_come_in_order_with_their_metadata(table, out):
    output = split("import", table, out)

    entries = entries_in(out)
    pixels = [Image.open(out / "images" / name).getpixel((5, 5))[0] for name in entries]
    assert pixels == pytest.approx([0, 40, 80, 120, 160, 9, 10, 11], abs=3)
    assert pixels[5:] == [9, 10, 11]
    first, last = list(entries.values())[0::7]
    assert first["metadata"] == {
        "recording": "Game 1",
        "Location": "Bremen",
        "League": "SPL",
        "donor": "Équipe 7",
    }
    assert (first["width"], first["height"], last["width"]) == (64, 48, 32)
    assert len({entry["id"] for entry in entries.values() if 2**24 <= entry["id"] < 2**31}) == 8
    assert "*id" not in (out / "annotations.yaml").read_text()
    assert "no donor for 'lab'" in output
    assert sorted(path.name for path in out.iterdir()) == ["annotations.yaml", "images"]


def test_a_stream_as_a_robot_records_it_is_a_video_too(tmp_path, out):
    frames = [cv2.imencode(".jpg", np.full((48, 64, 3), 8 * step, np.uint8))[1] for step in range(30)]
    (tmp_path / "log.mjpeg").write_bytes(b"".join(frame.tobytes() for frame in frames))
    (tmp_path / "table.csv").write_text("recording,location\nlog,Lab\n")
    assert "log: 30 images" in split("import", tmp_path / "table.csv", out)


def test_thinning_keeps_names_and_ids(table, out, tmp_path):
    split("import", table, out)
    split("import", table, tmp_path / "thin", "--every", 2)
    everything = list(entries_in(out).items())
    assert list(entries_in(tmp_path / "thin").items()) == [everything[at] for at in (0, 2, 4, 5, 7)]


def test_images_that_are_not_labelled_cannot_be_scored_against(table, out, tmp_path):
    split("import", table, out)
    (tmp_path / "p.json").write_text("[]")
    result = torsobench("score", tmp_path / "p.json", "--labels", out)
    assert result.exit_code == 2
    assert "8 of its 8 images have no `annotations`" in result.stderr


@pytest.mark.parametrize(
    "saved",
    [
        TABLE.replace(",", ";").replace("\n", "\r\n").encode("utf-8-sig"),
        TABLE.replace(",", "\t").encode("utf-16"),
        TABLE.replace("Équipe 7", '"Équipe\n7"').replace("Bremen", "Bremen\xa0").encode(),
        ("Our recordings,,,\n,,,\n" + TABLE.replace("league", " LEAGUE ") + ",,,\n").encode(),
    ],
)
def test_a_table_as_spreadsheets_save_it(table, out, tmp_path, saved):
    split("import", table, tmp_path / "clean")
    table.write_bytes(saved)
    split("import", table, out)
    assert entries_in(out) == entries_in(tmp_path / "clean")


def test_more_recordings_leave_labels_and_ids_alone(table, out):
    split("import", table, out)
    before = entries_in(out)
    next(iter(before.values()))["annotations"] = [label("robot", (1, 2), (30, 40), color="red")]
    edited = "# Checked twice\n" + yaml.dump({"images": before, "note": "ours"})
    (out / "annotations.yaml").write_text(edited)
    write_video(table.parent / "other.avi", [250, 240])
    table.write_text("recording,file,Camera Type\ngame.1,other.avi,C920\n")

    split("import", table, out)

    after = entries_in(out)
    assert {name: after[name] for name in before} == before
    assert [after[name]["metadata"] for name in after.keys() - before.keys()] == [
        {"recording": "game.1", "Camera Type": "C920"}
    ] * 2
    assert "note: ours" in (out / "annotations.yaml").read_text()
    assert (out / "history" / "annotations-1.yaml").read_text() == edited


def test_the_same_table_changes_nothing_and_a_corrected_one_the_metadata(table, out):
    split("import", table, out)
    before = files_in(out)
    assert "already" in split("import", table, out)
    assert files_in(out) == before

    table.write_text(TABLE.replace("HSL,", "HSL,Owls"))
    assert "'lab' now has the table's metadata" in split("import", table, out)
    assert [entry["metadata"]["donor"] for entry in entries_in(out).values()] == ["Équipe 7"] * 5 + [
        "Owls"
    ] * 3


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("lab,new.avi", "other frames under the name 'lab'"),
        ("again,copy.avi", "the same recording as 'Game 1'"),
        ("new,new.avi\nbad,bad.mp4", "cannot be read as a video"),
        ("new,new.avi\ncut,cut", "cut off, damaged or no image"),
        ("new,nwe.avi", "Did you mean 'new.avi'?"),
        ("new,new.avi\nNEW,lab", "line 3: 'NEW' is listed twice"),
        (",new.avi", "line 2: the recording has no name"),
        ("empty,empty", "holds no images"),
        ("", "lists no recordings"),
    ],
)
def test_a_refusal_leaves_the_split_as_it_was(table, out, rows, cause):
    split("import", table, out)
    before, folder = files_in(out), table.parent
    write_video(folder / "new.avi", [7, 8])
    shutil.copy(folder / "Game 1.avi", folder / "copy.avi")
    (folder / "bad.mp4").write_bytes(b"no video")
    (folder / "empty").mkdir()
    (folder / "cut").mkdir()
    Image.effect_noise((64, 48), 50).save(folder / "cut" / "1.jpg")
    (folder / "cut" / "2.jpg").write_bytes((folder / "cut" / "1.jpg").read_bytes()[:900])
    table.write_text(f"recording,file\n{rows}\n")

    message = refusal("import", table, out)

    assert cause in message
    assert files_in(out) == before


def test_an_import_that_was_stopped_at_its_last_step_can_be_repeated(table, out, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(torso_file, "as_yaml", lambda _: (_ for _ in ()).throw(KeyboardInterrupt))
        split("import", table, out, exit_code=1)
    assert not (out / "annotations.yaml").exists()
    stray = next((out / "images").iterdir())
    own = stray.read_bytes()
    stray.write_bytes(b"the user's")
    assert "is in the way" in refusal("import", table, out)
    stray.write_bytes(own)
    split("import", table, out)
    assert len(entries_in(out)) == 8


def test_a_frame_is_turned_as_its_camera_noted(table, out):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.new("RGB", (32, 24)).save(table.parent / "lab" / "frame99.jpg", exif=exif)
    split("import", table, out)
    name, last = list(entries_in(out).items())[-1]
    assert Image.open(out / "images" / name).size == (last["width"], last["height"]) == (24, 32)


def test_a_cut_off_video_and_a_forgotten_one_are_named(table, out):
    write_video(table.parent / "forgotten.avi", [1])
    video = table.parent / "Game 1.avi"
    write_video(video, range(200))
    video.write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    output = split("import", table, out)
    assert "of the 200 frames that it announces" in output
    assert "not imported: 'forgotten.avi'" in output
