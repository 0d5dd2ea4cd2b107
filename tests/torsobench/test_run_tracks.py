"""A tiny container image on each further track, through the real sandbox."""

import base64
import json

import cv2
import numpy as np
import pytest

from tests.support.class_folders import write_clips, write_gestures
from tests.support.command import torsobench_json
from tests.support.masks import write_mask_split
from tests.support.pose_cases import document, label

MASK = np.uint8([[0, 0, 0, 0], [2, 1, 2, 2], [2, 2, 2, 1]])
BODY = np.array([(132, 100), (132, 132), (100, 132), (160, 132), (112, 180), (152, 180)])


def segmentation(folder):
    """The answer is a quarter of the frame's size."""
    write_mask_split(folder, {f"{name}.png": MASK.repeat(4, 0).repeat(4, 1) for name in "ab"})
    packed = {"type": "uint8", "shape": MASK.shape, "base64": base64.b64encode(MASK).decode()}
    return {"mask": packed}, {"iou": 1, "pooled_iou": 1}


def pose(folder):
    (folder / "images").mkdir()
    (folder / "annotations.json").write_text(json.dumps(document([label(1, BODY)])))
    cv2.imwrite(str(folder / "images/frame1.png"), np.zeros((480, 640), np.uint8))
    return {"keypoints": [BODY.tolist()], "scores": [0.9]}, {"ap": 1, "ap50": 1, "ap75": 1, "pck": 1}


def action(folder):
    write_clips(folder)
    return {"class": "standing", "score": 0.9}, {"precision": 1 / 4, "recall": 1 / 2, "f1": 1 / 3}


def gesture(folder):
    write_gestures(folder)
    return {"probabilities": [0.1, 0.7, 0.2]}, {"precision": 1 / 9, "recall": 1 / 3, "f1": 1 / 6}


@pytest.mark.slow
@pytest.mark.parametrize("write", [segmentation, pose, action, gesture])
def test_an_image_is_scored(write, misbehaving_image, sandbox_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("split")
    answer, expected = write(folder)
    image = misbehaving_image("say", Env=[f"ANSWER={json.dumps(answer)}"])

    card = torsobench_json("run", image, "--split", folder, "--track", write.__name__)

    assert card["summary"] == pytest.approx(expected)
    assert card["budget"]["median_ms"] > 0
