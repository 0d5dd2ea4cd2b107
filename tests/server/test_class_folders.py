"""Splits whose folders and file names are their labels, from the organizer's disk to the report."""

import io
import json
import re
import shutil
import zipfile

import numpy as np
import pytest
from PIL import Image

from evaluator.errors import Refused
from tests.support.class_folders import (
    KICK,
    READY,
    colour_classifier,
    fall_classifier,
    split_of,
    write_clips,
    write_gestures,
)
from tests.support.command import torsobench_json
from tests.support.pages import read
from tests.support.people import organizer, problem_in
from tests.support.reports import CLOSES, close_and_reveal, decisions, report_command

RULES = f"""
name = "Signals"
splits.hidden = {{ path = "folders", public_fraction = 0.5 }}
[phases.main]
split = "hidden"
closes = {CLOSES.isoformat()}
"""
BY_FILE = 'publish_images = true\naccepts = ["predictions"]\n'
CHOICE = {"gesture": 'track = "gesture"\ntask = "kick"\n', "action": 'track = "action"\n'}


def set_up(cup, track, more=BY_FILE, count=12):
    if track == "gesture":
        write_gestures(cup.folder / "folders", KICK + READY, count)
    else:
        write_clips(cup.folder / "folders", count)
    cup.apply(RULES + CHOICE[track] + more)
    return cup.add_team()


def download(team):
    return zipfile.ZipFile(io.BytesIO(team.get("/api/v1/phases/main/images.zip").data))


def right_answers(archive):
    """By looking at the inputs, as a team does."""

    def answer(name):
        if name.endswith(".png"):
            return KICK[np.argmax(Image.open(archive.open(name)).getpixel((0, 0)))]
        return "falling" if json.loads(archive.read(name))["skeletons"][-1][0][1] > 100 else "standing"

    return {name: answer(name) for name in archive.namelist() if name != "images.json"}


@pytest.mark.parametrize("track", CHOICE)
def test_from_the_download_to_the_board_and_the_report(cup, travel, tmp_path, track):
    team = set_up(cup, track, BY_FILE + "qualify = { at_least = { f1 = 0.9 } }\n")
    archive = download(team)
    answers = right_answers(archive)
    (tmp_path / "mine.json").write_text(json.dumps(answers))
    checked = torsobench_json(
        "check", tmp_path / "mine.json", "--images", archive.extract("images.json", tmp_path)
    )
    good = team.submit(answers)
    cup.add_team("Constant").submit(dict.fromkeys(answers, answers[min(answers)]))

    assert checked["predictions"] == len(answers) == {"gesture": 36, "action": 24}[track]
    assert good["scores"]["public"]["summary"] == {"precision": 1, "recall": 1, "f1": 1}
    assert [row["team"] for row in cup.board(metric="recall")["rows"]] == ["Falcons", "Constant"]
    assert "Confusion matrix" in team.get(f"/submissions/{good['id']}").text
    close_and_reveal(cup, travel)
    assert decisions(json.loads(report_command(cup, "--format", "json").stdout)) == {
        "Falcons": True,
        "Constant": False,
    }
    assert report_command(cup, "--verify").exit_code == 0
    worst = organizer(cup).get(f"/submissions/{good['id'] + 1}/images").text
    assert "missed" in worst and "secret-" in worst and "has no file" not in worst
    assert "· 1 mistake" in worst and "2 mistakes" not in worst and "wrong, the label is" in worst


def test_pages_call_a_clip_a_clip(cup):
    team = set_up(cup, "action", BY_FILE + "qualify = { top = 1 }\n")
    first, second = (team.submit(answers)["id"] for answers in (right_answers(download(team)), []))
    olga = organizer(cup)
    tabs = "", "/dataset", "/leaderboard", "/report", f"/compare?a={first}&b={second}"
    paths = [f"/phases/main{tab}" for tab in tabs] + [
        f"/submissions/{second}{end}" for end in ("", "/images")
    ]
    text = " ".join(read(olga.get(path)).text for path in paths)
    # The list's file, its option and a prediction file's column keep their names in every track.
    assert re.findall(r".{20}(?<!--)\bimages?\b(?!\.json|,class).{20}", text, re.IGNORECASE) == []
    assert "Clips 24" in text and "Worst clips" in text


def test_refusals_call_a_clip_a_clip(cup):
    team, rules = set_up(cup, "action"), RULES + CHOICE["action"]
    said = [problem_in(team.get(f"/submissions/{team.submit([])['id']}/images"))]
    said += cup.apply(rules).warnings
    said.append(team.get("/api/v1/phases/main/images.zip").json["error"]["message"])
    twin = '[splits.twin]\npath = "folders"\n'
    for more in ('accepts = ["onnx"]', twin + "open_labels = true", twin + "public_fraction = 1.0"):
        with pytest.raises(Refused) as refusal:
            cup.apply(rules + more)
        said.append(str(refusal.value))
    assert len(said) == 6
    assert [text for text in said if "clips" not in text or re.search(r"\bimages?\b", text)] == []


@pytest.mark.parametrize("track", CHOICE)
def test_nothing_that_a_team_gets_has_a_name_or_an_id_of_the_split(cup, track):
    team = set_up(cup, track, count=80)
    archive = download(team)
    scored, rejected = team.submit(right_answers(archive)), team.submit({"1.png": 0})
    pages = ("/phases/main", f"/submissions/{scored['id']}", "/api/v1/phases/main/images.json")
    seen = json.dumps(
        [scored, rejected, archive.namelist(), *(team.get(page).text for page in pages)]
    ).encode()
    seen += b"".join(map(archive.read, archive.namelist()))

    ids = split_of(cup.folder / "folders", track, "kick" if track == "gesture" else None).images.ids
    assert b"secret-" not in seen and not any(b"%d" % own_id in seen for own_id in ids)
    assert archive.namelist()[1:] == sorted(archive.namelist()[1:])
    assert len({entry.date_time for entry in archive.infolist()}) == 1
    if track == "action":
        assert [*json.loads(archive.read(archive.namelist()[1]))] == ["skeletons"]
    else:
        assert {entry["key"] for entry in scored["scores"]["public"]["slices"]} == {"distance"}


def test_a_download_has_the_distances_and_no_trace_of_how_a_folder_was_saved(cup):
    write_gestures(cup.folder / "folders")
    for file in sorted((cup.folder / "folders" / "left").iterdir()):
        Image.open(file).convert("RGBA").save(file.with_suffix(".tiff"))
        file.unlink()
    cup.apply(RULES + 'track = "gesture"\n' + BY_FILE)
    archive = download(cup.add_team())
    listed = json.loads(archive.read("images.json"))["images"]
    images = [Image.open(archive.open(f"images/{entry['file_name']}")) for entry in listed]

    assert {(image.format, image.mode) for image in images} == {("PNG", "RGB")}
    colours = [image.getpixel((0, 0)) for image in images]
    numbers = [colour[(np.argmax(colour) + 1) % 3] for colour in colours]
    assert [entry["distance"] for entry in listed] == [2000 + 1000 * number for number in numbers]


def test_a_right_guess_of_a_name_gets_the_same_reply_as_a_wrong_one(cup):
    team = set_up(cup, "gesture")
    own_id = int(split_of(cup.folder / "folders", task="kick").images.ids[0])
    name, other_task = "7000 2000 secret-left.png", "7300 2000 secret-ready.png"

    def reply(guess):
        submission = team.submit([{"image": guess, "class": "left"}])
        assert submission["status"] == "rejected"
        return submission["error"]["message"].replace(str(guess), "")

    assert (
        len({reply(guess) for guess in (f"left/{name}", f"right/{name}", name, other_task, "none.png")}) == 1
    )
    assert reply(own_id) == reply(own_id + 1)


def test_moving_a_file_corrects_its_label_for_earlier_entries(cup):
    left, right = (
        (write_gestures(cup.folder / "folders", KICK[:1], 12) / "left"),
        cup.folder / "folders" / "right",
    )
    rules = RULES.replace("0.5", "1.0") + 'track = "gesture"\n' + BY_FILE
    cup.apply(rules)
    team = cup.add_team()
    team.submit(dict.fromkeys(right_answers(download(team)), "right"))
    right.mkdir()
    for file in sorted(left.iterdir())[:3]:
        file.rename(right / file.name)
    cup.apply(rules)
    cup.work()
    scores = cup.board()["rows"][0]["classes"]["right"]
    assert (scores["recall"], scores["precision"]) == (1, 3 / 12)


def test_two_tasks_need_a_choice_and_published_files_cannot_qualify_models(cup):
    set_up(cup, "gesture")
    with pytest.raises(Refused, match=r'task = "kick".*task = "ready"'):
        cup.apply(RULES + 'track = "gesture"\n')
    final = '[phases.final]\nsplit = "hidden"\ntrack = "gesture"\naccepts = ["onnx"]\ntask = '
    with pytest.raises(Refused, match="must never get its images"):
        cup.apply(RULES + CHOICE["gesture"] + BY_FILE + final + '"kick"')
    cup.apply(RULES + CHOICE["gesture"] + BY_FILE + final + '"ready"')


def test_a_phase_with_entries_keeps_its_task(cup):
    write_gestures(cup.folder / "folders")
    cup.apply(RULES + 'track = "gesture"\n' + BY_FILE)
    cup.add_team().submit([])
    write_gestures(cup.folder / "folders", READY)
    cup.apply(RULES + CHOICE["gesture"] + BY_FILE)
    with pytest.raises(Refused, match="keeps its task"):
        cup.apply(RULES + 'track = "gesture"\ntask = "ready"\n' + BY_FILE)


@pytest.mark.slow
@pytest.mark.parametrize(("track", "make"), [("gesture", colour_classifier), ("action", fall_classifier)])
def test_an_onnx_model_reaches_the_board(cup, sandbox, track, make):
    team = set_up(cup, track, 'accepts = ["onnx"]\nprofile = "nao-v6"\n', count=6)
    submission = team.submit(make(cup.folder / "m.zip").read_bytes(), name="m.zip")
    assert submission["status"] == "scored", submission
    assert (submission["scores"]["public"]["summary"]["f1"], submission["budget"]["flops_basis"]) == (
        1,
        "counted",
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("track", "first", "given"), [("gesture", "left", "distance"), ("action", "falling", "skeletons")]
)
def test_a_container_reaches_the_board(cup, sandbox, misbehaving_image, track, first, given):
    team = set_up(cup, track, 'accepts = ["container"]\n', count=12)
    submission = team.submit(misbehaving_image("classify").read_bytes(), name="m.tar")
    assert submission["status"] == "scored", submission
    assert submission["scores"]["public"]["classes"][first]["recall"] == 1
    assert given in submission["practice_log"] and "secret" not in submission["practice_log"]


def test_adding_the_other_task_with_the_same_negatives_keeps_the_scores(cup):
    folders, rules = write_gestures(cup.folder / "folders", count=12), RULES + CHOICE["gesture"] + BY_FILE
    cup.apply(rules)
    team = cup.add_team()
    sent = team.submit(right_answers(download(team)))
    shutil.copytree(folders / "none_kick", folders / "none_ready")
    cup.apply(rules)
    cup.work()
    assert team.submission(sent["id"])["scores"]["public"]["summary"]["f1"] == 1
