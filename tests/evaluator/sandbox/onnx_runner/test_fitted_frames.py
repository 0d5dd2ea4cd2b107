"""From an image to boxes in its own pixels, through the evaluator's fitting."""

import json

import numpy as np
import pytest

from evaluator.sandbox.fitting import fit
from evaluator.sandbox.frame_protocol import Setup, pack_array
from evaluator.sandbox.onnx_runner.answering import load_model
from evaluator.splits.split import Images
from evaluator.splits.torso_classes import REALITY_CLASSES
from evaluator.tracks.detection.answers import AnswerRecorder
from tests.support.onnx_models import model_from_text, paint_patches, patch_detector, save

SETUP = Setup("detection", [known.name for known in REALITY_CLASSES], [], None, 1)


def boxes_in(rgb, model_file):
    wanted, answer = load_model(model_file, SETUP)
    pixels, placement = fit(np.ascontiguousarray(rgb[..., ::-1]), None, wanted)
    height, width = np.array(rgb.shape[:2], np.int32)[:, None]
    recorder = AnswerRecorder(Images(np.array([1]), ("a.png",), width, height, ({},)), REALITY_CLASSES)
    recorder.add(0, json.dumps(answer(pixels, {}), default=pack_array).encode(), placement)
    recorder.write(results := model_file.with_suffix(".json"))
    return {SETUP.classes[one["category_id"] - 1]: one["bbox"] for one in json.loads(results.read_text())}


@pytest.mark.parametrize("form", ["ultralytics", "yolov5", "end-to-end"])
@pytest.mark.parametrize("resize", ["stretch", "letterbox"])
@pytest.mark.parametrize("size", [(640, 256), (320, 512)])
@pytest.mark.parametrize(
    ("colour", "classes"), [("rgb", ["ball", "goalpost", "robot"]), ("bgr", ["robot", "goalpost", "ball"])]
)
def test_boxes_land_on_the_patches(tmp_path, form, resize, size, colour, classes):
    patches = {"ball": [40, 80, 32, 48], "goalpost": [280, 0, 16, 200], "robot": [120, 160, 100, 96]}
    settings = f'output = "{form}"\nresize = "{resize}"\ncolour = "{colour}"\nclasses = {classes}'
    assert (
        boxes_in(paint_patches(*size, patches), save(patch_detector(form), tmp_path / "m", settings))
        == patches
    )


@pytest.mark.parametrize(("form", "robot"), [("end-to-end", [0, 0, 20, 14]), ("boxes", [-4, -6, 24, 20])])
def test_yolo_boxes_are_clipped_to_the_image_and_not_to_the_letterbox(tmp_path, form, robot):
    rows = np.array([[-4, 10, 20, 30, 0.9, 0], [-4, 10, 20, 30, 0.9, 1]], np.float32)
    model = model_from_text("g (uint8[1, 3, 64, 64] x) => (float[] y) { y = Identity(rows) }", rows=rows)
    settings = f'output="{form}"\nresize="letterbox"\ncolour="rgb"\nclasses=["robot", "X-Intersection"]'
    found = boxes_in(paint_patches(64, 32, {}), save(model, tmp_path / "m", settings))
    assert found == {"robot": robot, "X-Intersection": [-4, -6, 24, 20]}
