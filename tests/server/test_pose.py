import csv
import json

import cv2
import numpy as np
import pytest

from tests.support.command import torsobench
from tests.support.onnx_models import save
from tests.support.pages import read, text_of
from tests.support.people import member
from tests.support.pose_cases import FRAMES, SIX, constant_model, document, label, result
from tests.support.reports import CLOSES, close_and_reveal, report_command

RULES = f"""
name = "Poses"
splits.hidden = {{ path = "poses", public_fraction = 0.7 }}
splits.open = {{ path = "open", open_labels = true }}
phases.warm-up = {{ split = "open", track = "pose", publish_images = true }}
[phases.main]
split = "hidden"
track = "pose"
closes = {CLOSES.isoformat()}
accepts = ["predictions", "onnx"]
qualify = {{ top = 2, at_least = {{ "robot.pck" = 0.9 }} }}
"""
BODY = np.array([(132, 100), (132, 132), (100, 132), (160, 132), (112, 180), (152, 180)])
FOOT_OFF = np.vstack([BODY[:5], BODY[5:] + 40])
IMAGES = range(1, 61)


def write(folder, labels):
    (folder / "images").mkdir(parents=True)
    (folder / "annotations.json").write_text(json.dumps(labels))
    for image in labels["images"]:
        shade = image["id"] + len(labels["images"])
        cv2.imwrite(str(folder / "images" / image["file_name"]), np.full((480, 640), shade, np.uint8))


@pytest.fixture
def team(cup):
    write(cup.folder / "poses", document([label(image, BODY) for image in IMAGES], images=len(IMAGES)))
    write(cup.folder / "open", document([label(1, BODY)]))
    cup.apply(RULES)
    return cup.add_team()


def everywhere(points):
    return [result(f"frame{image}.png", points) for image in IMAGES]


def test_from_upload_to_board_and_verified_report(cup, team, travel):
    good, poor = team.submit(everywhere(BODY)), cup.add_team("Owls").submit(everywhere(FOOT_OFF))

    assert good["scores"].keys() == {"public"}
    assert poor["scores"]["public"]["summary"] == pytest.approx(
        {"ap": 0.7, "ap50": 1, "ap75": 1, "pck": 5 / 6}
    )
    assert [row["submission"] for row in cup.board()["rows"]] == [good["id"], poor["id"]]
    browser = member(cup, team)
    [diagram] = read(browser.get(f"/submissions/{good['id']}")).all("figure", "diagram")
    assert all(f"{name}: 100.0" in text_of(diagram) for name in SIX)
    assert browser.get(f"/submissions/{good['id']}/images").status_code == 404
    assert ", ".join(SIX) in read(browser.get("/phases/main")).text

    close_and_reveal(cup, travel)
    verified = report_command(cup, "--issue", "--verify")
    assert verified.exit_code == 0 and "scores agree" in verified.stdout, verified.output
    rows = report_command(cup, "--format", "csv").stdout.splitlines()[1:]
    assert [row[:2] for row in csv.reader(rows)] == [["Falcons", "yes"], ["Owls", "no"]]


def test_check_rejects_another_skeleton_as_the_server_does(team, tmp_path):
    (tmp_path / "images.json").write_bytes(team.get("/api/v1/phases/warm-up/images.json").data)
    (tmp_path / "poses.json").write_text(json.dumps([result(1, BODY[:5])]))

    sent = team.submit([result(1, BODY[:5])], "warm-up", name="poses.json")
    checked = torsobench("check", tmp_path / "poses.json", "--images", tmp_path / "images.json")

    assert (sent["status"], checked.exit_code) == ("rejected", 2)
    assert "6 points" in sent["error"]["message"] and sent["error"]["message"] in checked.stderr


def test_the_worst_images_show_skeletons(cup, team):
    sent = team.submit([result(1, FOOT_OFF)], "warm-up")

    page = read(member(cup, team).get(f"/submissions/{sent['id']}/images"))

    assert "left_foot misplaced" in page.text
    assert "M192.0 220.0" in page.all("g", "prediction")[0].find("path").get("d")


def test_the_dataset_page_counts_the_robots(cup, team):
    assert "robot" in read(member(cup, team).get("/phases/warm-up/dataset")).text


@pytest.mark.slow
def test_a_model_goes_through_the_sandbox_to_the_board(team, sandbox, tmp_path):
    graph = constant_model(points=[[BODY / 4 + (0, 4)]], scores=[[1]])
    model = save(graph, tmp_path / "model.zip", FRAMES + 'output = "keypoints"')

    sent = team.submit(model.read_bytes(), name="model.zip")

    assert sent["status"] == "scored", sent["error"]
    assert sent["scores"]["public"]["summary"]["ap"] == pytest.approx(1)
    assert sent["budget"]["flops_basis"] == "counted"
