import json
import zipfile

import numpy as np
import pytest

from curation.gestures import write_gesture_split
from evaluator.classification.models import ClassRecorder
from evaluator.sandbox.fitting import fit
from evaluator.sandbox.frame_protocol import FrameFormat, pack_array
from evaluator.sandbox.model_side import Placement
from evaluator.splits.tasks import read_task
from evaluator.tracks import get_track
from evaluator.tracks.protocol import Upload
from tests.support.class_folders import (
    B_HUMAN_SETTINGS,
    COLOUR_SETTINGS,
    KICK,
    READY,
    colour_classifier,
    fall_classifier,
    write_clips,
    write_gestures,
)
from tests.support.command import torsobench, torsobench_json
from torsobench.whole_scorecard import scorecard_of


def recorded(answer, tmp_path):
    recorder = ClassRecorder([77], ["left", "right", "none"])
    recorder.add(0, json.dumps(answer, default=pack_array).encode(), Placement(0, 0, 0, 0))
    recorder.write(tmp_path / "answers")
    return json.loads((tmp_path / "answers").read_text())


@pytest.mark.parametrize(
    "answer",
    [
        {"class": "None_Kick", "score": 0.75},
        {"class": 2, "score": 0.75, "calls": {}},
        {"probabilities": [0.25, 0, 0.75]},
        {"probabilities": np.array([[0.25, 0, 0.75]])},
    ],
)
def test_each_form_of_answer_is_recorded_alike(answer, tmp_path):
    assert recorded(answer, tmp_path) == [{"image_id": 77, "class": "none", "score": 0.75}]


@pytest.mark.parametrize(
    "answer",
    [{}, {"class": 3}, {"class": 0, "score": 2}, {"probabilities": [1, 0]}, {"probabilities": [3, -1, 0]}],
)
def test_a_malformed_answer_is_an_error(answer, tmp_path):
    with pytest.raises(ValueError, match=r"class|score"):
        recorded(answer, tmp_path)


@pytest.mark.parametrize(
    ("lines", "patch", "patch_distance", "distance", "box"),
    [
        (480, (200, 256), None, 3000, (220, 420, 256)),
        (960, (200, 256), None, 3000, (440, 840, 512)),
        (480, (256, 256), 5600, 7000, (217, 422, 205)),
        (480, (256, 256), 5600, 1000, (80, 560, 480)),
    ],
)
def test_a_patch_hangs_from_the_top_centre(lines, patch, patch_distance, distance, box):
    image = np.zeros((lines, lines * 4 // 3, 3), np.uint8)
    left, right, bottom = box
    image[:bottom, left:right] = 100
    image[bottom - 4 : bottom, left : left + 4] = 200
    pixels, _ = fit(image, None, FrameFormat(*patch, patch=patch, patch_distance=patch_distance), distance)
    assert (pixels.shape, pixels.min(), pixels[-1, 0, 0]) == ((patch[1], patch[0], 3), 100, 200)


def test_a_models_classes_choose_the_task(tmp_path):
    split, model = write_gestures(tmp_path / "split", KICK + READY), colour_classifier(tmp_path / "m.zip")
    card = torsobench_json("run", model, "--split", split, "--track", "gesture", "--profile", "none")
    assert ([*card["classes"]], card["summary"]["f1"]) == (["left", "right", "none"], 1)


@pytest.mark.parametrize(
    ("change", "cause"),
    [(('"logits"', '"probabilities"'), "not from 0 to 1"), ((', "none_kick"', ""), "must have 2 values")],
)
def test_wrong_settings_are_named(tmp_path, change, cause):
    model = colour_classifier(tmp_path / "m.zip", COLOUR_SETTINGS.replace(*change))
    split = write_gestures(tmp_path / "split")
    result = torsobench("run", model, "--split", split, "--track", "gesture", "--profile", "none")
    assert result.exit_code == 2 and cause in result.stderr


def test_a_clip_is_turned_to_the_graphs_order_of_axes(tmp_path):
    split, model = write_clips(tmp_path / "split"), fall_classifier(tmp_path / "m.zip")
    card = torsobench_json("run", model, "--split", split, "--track", "action", "--profile", "none")
    assert (card["summary"]["f1"], card["budget"]["flops"]) == (1, 2 * 1260 * 2)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "name", "settings", "flops", "least_f1"),
    [
        (
            "kick",
            "kick_in",
            'classes = ["left", "right", "none"]\npatch = [256, 256]\npatch_distance = 5600',
            45.4,
            0.6,
        ),
        ("ready", "standby", 'classes = ["ready", "none"]\npatch = [200, 256]', 35.6, 0.55),
    ],
    ids=["kick", "ready"],
)
def test_b_humans_networks_see_a_synthetic_referee(
    shared, sandbox, tmp_path, task, name, settings, flops, least_f1
):
    with zipfile.ZipFile(tmp_path / "m.zip", "w") as archive:
        archive.write(shared / f"data/models/b-human/{name}_without_softmax.onnx", "network.onnx")
        archive.writestr("model.toml", B_HUMAN_SETTINGS + settings)
    track = get_track("gesture")
    located = read_task(track, write_gesture_split(tmp_path / "split", count=60, seed=2, tasks=[task]), None)
    frames = track.models.frames(located.split, located.image_files())
    with sandbox.prepare(tmp_path / "m.zip", "m.zip") as model:
        model.practice(track.models.practice_frames(located.split), None)
        result = model.run(frames, None, tmp_path / "answers", key=b"key", onnx_only=True)
    card = scorecard_of(track, located.split, Upload(result.predictions, "answers"), "paper")
    assert round(result.budget.flops / 1e6, 1) == flops
    assert card["summary"]["f1"] > least_f1
