"""`torsobench baseline`, as an organizer and a team use it."""

import subprocess
import sys
import tomllib
import zipfile

import cv2
import numpy as np
import pytest

from curation.synthetic import write_split
from reference_models.shipped import small_detector_path
from tests.support.command import torsobench, torsobench_json
from tests.support.detectors import built_in_cfg, write_random_darknet

RULES = """
name = "Test cup"
[splits.scenes]
path = "{path}"
public_fraction = 1.0
[phases.main]
split = "scenes"
accepts = ["onnx"]
profile = "nao-v6"
"""


@pytest.fixture(scope="module")
def scenes(tmp_path_factory, sandbox_folder):
    """Of another seed than the shipped detector's."""
    return write_split(tmp_path_factory.mktemp("scenes"), count=40, seed=7).parent


@pytest.fixture(scope="module")
def few_scenes(tmp_path_factory, sandbox_folder):
    return write_split(tmp_path_factory.mktemp("few"), count=4, seed=8).parent


@pytest.fixture
def pytorch():
    torch = pytest.importorskip("torch")
    torch.set_num_threads(1)


def run(model, split, *options, env=None):
    return torsobench_json("baseline", "run", model, "--split", split, "--profile", "none", *options, env=env)


def train(model, split, output, *options):
    return torsobench_json("baseline", "train", model, "--split", split, "--output", output, *options)


def refusal(*arguments, env=None):
    result = torsobench("baseline", *arguments, env=env)
    assert result.exit_code == 2, result.output
    return result.stderr


def host(cup, split):
    cup.apply(RULES.format(path=split))
    return {"TORSOBENCH_DATA": str(cup.site.settings.data_folder)}


def test_the_shipped_detector_is_small_and_finds_things(scenes):
    card = run("small", scenes)
    assert card["summary"]["ap50"] > 0.7
    assert 45e6 < card["budget"]["flops"] < 60e6
    assert small_detector_path().stat().st_size < 1_000_000


def test_prints_table_3_with_t_before_l(few_scenes):
    classes = run("small", few_scenes)["classes"]
    printed = torsobench(
        "baseline", "run", "small", "--split", few_scenes, "--profile", "none", "--name", "[red]Ours"
    )
    lines = [line.split() for line in printed.stdout.splitlines()]
    assert lines[0][0] == "[red]Ours:"
    assert ["Metric", "Ball", "Goalpost", "Robot", "T-Int.", "L-Int.", "X-Int.", "Crossbar", "Mean"] in lines
    [iou] = (line for line in lines if line[:1] == ["IoU"])
    assert iou[4:8] == [*(f"{classes[f'{kind}-Intersection']['iou']:.1%}" for kind in "TLX"), "–"]
    assert iou[4] != iou[5]


def test_a_team_gets_a_working_submission_without_pytorch(few_scenes, tmp_path):
    def without_pytorch(*arguments):
        script = "import sys; sys.modules['torch'] = None; from torsobench.cli import main; main()"
        return subprocess.run(
            [sys.executable, "-c", script, "baseline", *arguments], capture_output=True, text=True
        )

    start = tmp_path / "start.zip"
    assert without_pytorch("export", "small", "--output", start).returncode == 0
    assert tomllib.loads(zipfile.Path(start, "model.toml").read_text())["classes"][0] == "ball"
    card = torsobench_json("run", start, "--split", few_scenes, "--profile", "none")
    assert card["summary"] == run("small", few_scenes)["summary"]

    darknet = write_random_darknet(tmp_path / "darknet", built_in_cfg("small"))
    assert without_pytorch("export", darknet, "--output", tmp_path / "own.onnx").returncode == 0
    training = without_pytorch("train", "small", "--split", few_scenes, "--output", tmp_path / "new")
    assert training.returncode == 2
    assert "'.[models]'" in training.stderr


def test_predictions_of_a_local_run_become_a_marked_row(cup, few_scenes):
    card = run("small", few_scenes, "--phase", "main", "--as-predictions", env=host(cup, few_scenes))
    cup.work()
    board = cup.board()
    [row] = board["references"]
    assert (board["rows"], row["team"], row["rank"]) == ([], "Small detector", None)
    assert row["summary"] == pytest.approx(card["summary"])
    assert "Run locally" in row["note"]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["yolov4-tiny", "yolov4"])
def test_the_baselines_reach_the_board_through_the_sandbox_and_fail_the_budget(cup, sandbox, tmp_path, name):
    split = write_split(tmp_path / "scenes", count=1, seed=8).parent
    folder = write_random_darknet(tmp_path / name, built_in_cfg(name, (160, 160)))
    torsobench_json("baseline", "run", folder, "--phase", "main", env=host(cup, split))
    cup.work()
    [row] = cup.board()["references"]
    assert (row["team"], row["budget"]["verdict"]) == (name, "fail")
    assert row["budget"]["flops"] == torsobench_json("flops", folder / "config.cfg")["flops"]


@pytest.mark.slow
def test_the_small_detector_fits_a_small_set(pytorch, few_scenes, tmp_path):
    train("small", few_scenes, tmp_path, "--steps", 150, "--batch-size", 4)
    assert run(tmp_path, few_scenes)["summary"]["ap50"] > 0.25


@pytest.mark.slow
def test_yolov4_tinys_loss_falls(pytorch, few_scenes, tmp_path):
    options = ("--size", "96x64", "--steps", 16, "--batch-size", 4)
    losses = train("yolov4-tiny", few_scenes, tmp_path, *options)["losses"]
    assert np.mean(losses[-4:]) < 0.9 * np.mean(losses[:4])


def test_the_folder_and_the_checkpoint_hold_one_detector(pytorch, few_scenes, tmp_path):
    folder, options = tmp_path / "ours", ("--size", "64x64", "--steps", 3, "--batch-size", 2)
    first = train("small", few_scenes, folder, *options)
    for source, name in ((folder, "a.onnx"), (folder / "checkpoint.pt", "b.onnx")):
        torsobench("baseline", "export", source, "--output", tmp_path / name)
        assert (tmp_path / name).read_bytes() == (folder / "model.onnx").read_bytes()
    cv2.dnn.readNet(str(folder / "yolo_weights.weights"), str(folder / "config.cfg"))

    assert train("small", few_scenes, folder, *options) == {**first, "resumed_at": 3}
    again = ("train", "small", "--split", few_scenes, "--output", folder, *options)
    assert "differs in: seed" in refusal(*again, "--seed", 1)


def test_goes_on_from_a_teams_weights_in_its_class_order(pytorch, few_scenes, tmp_path):
    from reference_models.yolo.detector import read_folder

    cfg = built_in_cfg("small", (64, 64)).replace("channels=3", "channels=1\nletter_box=1")
    names = ("robot", "top_bar", "X-Intersection", "T-Intersection", "L-Intersection", "goalpost", "ball")
    theirs = write_random_darknet(tmp_path / "theirs", cfg, names)
    train(theirs, few_scenes, tmp_path / "tuned", "--steps", 2, "--batch-size", 2)
    before, after = read_folder(theirs), read_folder(tmp_path / "tuned")
    assert after.classes == before.classes
    assert 0 < np.abs(after.weights[0].kernel - before.weights[0].kernel).max() < 0.01
    assert run(tmp_path / "tuned", few_scenes)["images"] == 4


def test_training_refusals(pytorch, few_scenes, labels, tmp_path):
    def refused(model, *options, split=few_scenes, output=tmp_path / "out"):
        return refusal("train", model, "--split", split, "--output", output, *options)

    theirs = write_random_darknet(tmp_path / "theirs", built_in_cfg("small"))
    assert "Did you mean 'yolov4-tiny'" in refused("yolo4-tiny")
    assert "multiples of 32" in refused("small", "--size", "320x240")
    assert "`classes=7`" in refused(theirs / "config.cfg")
    assert "no training to resume" in refused(theirs, output=theirs)
    assert "are missing" in refused("small", split=tmp_path / "hidden")

    broken = write_split(tmp_path / "broken", count=2, seed=8)
    next((broken.parent / "images").iterdir()).write_text("not an image")
    assert "damaged or no image" in refused("small", split=broken)


def test_running_refusals(cup, few_scenes, tmp_path):
    cup.apply()
    env = {"TORSOBENCH_DATA": str(cup.site.settings.data_folder)}
    assert "Give --split" in refusal("run", "small")
    assert "no weights for yolov4" in refusal("run", "yolov4", "--split", few_scenes)
    assert "has no config.cfg" in refusal("run", tmp_path, "--split", few_scenes)
    assert "lacks images" in refusal("run", "small", "--phase", "main", env=env)
    assert "finals" in refusal("run", "small", "--phase", "finals", env=env)
    assert "exists" in refusal("export", "small", "--output", small_detector_path())
    assert "No such file" in refusal("export", "small", "--output", tmp_path / "absent" / "a.zip")
