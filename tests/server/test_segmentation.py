import base64
import io
import json

import numpy as np
import pytest
from PIL import Image

from tests.support.command import torsobench
from tests.support.masks import (
    SETTINGS,
    coco_results,
    ious_in,
    paint_reader,
    plain_ious,
    png_of,
    random_masks,
    write_mask_split,
    zip_of,
)
from tests.support.onnx_models import save
from tests.support.pages import read, text_of
from tests.support.people import member
from tests.support.reports import CLOSES, close_and_reveal, decisions, report_command

RULES = f"""
name = "Lines"
splits.hidden = {{ path = "masks", public_fraction = 0.7 }}
splits.open = {{ path = "open", open_labels = true }}
phases.boxes = {{ split = "open" }}
phases.warm-up = {{ split = "open", track = "segmentation" }}
[phases.main]
split = "hidden"
track = "segmentation"
closes = {CLOSES.isoformat()}
accepts = ["predictions", "onnx"]
qualify = {{ top = 2, at_least = {{ "lines.iou" = 0.5 }} }}
"""
LABELS = random_masks(80)
OPEN = {"wide.png": np.uint8([[0] * 9, [2] * 9, [2, 2, 1, 1, 1, 2, 2, 2, 2]])}


@pytest.fixture
def team(cup):
    write_mask_split(cup.folder / "masks", LABELS)
    write_mask_split(cup.folder / "open", OPEN)
    cup.apply(RULES)
    return cup.add_team()


def test_from_upload_to_board_and_verified_report(cup, team, travel):
    good = team.submit(zip_of(LABELS), name="masks.zip")
    poor = cup.add_team("Owls").submit(coco_results(random_masks(80, seed=1)))

    assert (good["scores"].keys(), good["scores"]["public"]["summary"]["iou"]) == ({"public"}, 1)
    assert [row["submission"] for row in cup.board(**{"class": "lines"})["rows"]] == [good["id"], poor["id"]]
    browser = member(cup, team)
    page = read(browser.get(f"/submissions/{good['id']}"))
    assert "field: missed" in text_of(page.all("div", "maps")[0])
    assert browser.get(f"/submissions/{good['id']}/images").status_code == 404
    assert "Lines are part of the field" in read(browser.get("/phases/main")).text

    close_and_reveal(cup, travel)
    result = report_command(cup, "--issue", "--verify")
    assert result.exit_code == 0, result.output
    assert "12 scores agree" in result.stdout
    report = json.loads(report_command(cup, "--format", "json").stdout)
    assert decisions(report) == {"Falcons": True, "Owls": False}


def test_a_bad_mask_is_rejected_as_check_rejects_it(cup, team, tmp_path):
    cup.apply(RULES.replace('track = "segmentation" }', 'track = "segmentation", publish_images = true }'))
    (tmp_path / "images.json").write_bytes(team.get("/api/v1/phases/warm-up/images.json").data)
    (tmp_path / "masks.zip").write_bytes(zip_of({"wide.png": OPEN["wide.png"] * 9}))

    sent = team.submit((tmp_path / "masks.zip").read_bytes(), "warm-up", name="masks.zip")
    checked = torsobench("check", tmp_path / "masks.zip", "--images", tmp_path / "images.json")

    assert (sent["status"], checked.exit_code) == ("rejected", 2)
    assert sent["error"]["message"].startswith("masks.zip: wide.png has the values 0, 9, 18")
    assert sent["error"]["message"] in checked.stderr


def test_one_split_serves_two_tracks_and_a_changed_mask_rescores_only_one(cup, team):
    boxes = team.submit([{"image_id": 500, "category_id": 1, "bbox": [0, 0, 4, 4], "score": 1}], "boxes")
    masks = team.submit(zip_of(OPEN), "warm-up")
    changed = {"wide.png": np.roll(OPEN["wide.png"], 1, axis=1)}

    (cup.folder / "open/segmentations/wide.png").write_bytes(png_of(changed["wide.png"]))
    cup.apply(RULES)

    assert cup.work() == 1
    assert boxes["scores"]["public"]["summary"]["ap50"] == pytest.approx(1)
    assert ious_in(team.submission(masks["id"])["scores"]["public"]) == plain_ious(changed, OPEN)


def test_the_overlay_draws_the_missed_pixels_in_place(cup, team):
    predicted = OPEN["wide.png"].copy()
    predicted[2, [2, 4]] = 2
    sent = team.submit(zip_of({"wide.png": predicted}), "warm-up")

    page = read(member(cup, team).get(f"/submissions/{sent['id']}/images"))

    [missed] = page.all("g", "wrong")
    stencil = missed.find("mask/image")
    pixels = Image.open(io.BytesIO(base64.b64decode(stencil.get("href").partition(",")[2])))
    assert [stencil.get(key) for key in ("x", "y", "width", "height")] == ["2", "2", "3", "1"]
    assert np.asarray(pixels).tolist() == [[True, False, True]]
    assert "lines: 2 pixels missed" in page.text


@pytest.mark.slow
def test_a_model_goes_through_the_sandbox_to_the_board(cup, team, sandbox, tmp_path):
    settings = SETTINGS + 'classes = ["background", "lines", "field"]\noutput = "logits"'
    model = save(paint_reader(size=(156, 160)), tmp_path / "model.zip", settings)

    sent = team.submit(model.read_bytes(), name="model.zip")

    assert sent["status"] == "scored", sent["error"]
    assert (sent["scores"]["public"]["summary"]["iou"], sent["budget"]["flops_basis"]) == (1, "counted")
