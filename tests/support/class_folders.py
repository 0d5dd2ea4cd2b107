"""Small splits of class folders, and networks that get them right."""

import json

import numpy as np
from PIL import Image

from evaluator.splits.split import Catalogue
from evaluator.splits.tasks import read_task
from evaluator.tracks import get_track
from evaluator.tracks.protocol import Upload
from tests.support.onnx_models import model_from_text, save

KICK = ("left", "right", "none_kick")
READY = ("ready", "none_ready")
ACTIONS = ("falling", "standing")
COLOUR_SETTINGS = """
classes = ["left", "right", "none_kick"]
output = "logits"
colour = "rgb"
scale = 1
resize = "stretch"
"""
B_HUMAN_SETTINGS = """
output = "logits"
colour = "yuv"
scale = 1
resize = "stretch"
inputs.args_1 = { source = "distance", offset = 1000, scale = 8000 }
"""


def write_gestures(root, folders=KICK, count=4):
    """Each folder's images are mostly red, green or blue, in that order. No two are the same."""
    for place, folder in enumerate(folders):
        (root / folder).mkdir(parents=True)
        for number in range(count):
            colour = np.roll([200, number, place], place % 3).tolist()
            name = f"{7000 + 100 * place + number} {2000 + 1000 * (number % 4)} secret-{folder}.png"
            Image.new("RGB", (16, 12), tuple(colour)).save(root / folder / name)
    return root


def skeletons(drop=0.0, frames=30, points=14):
    """A column of points whose first sinks by `drop` pixels."""
    clip = np.zeros((frames, points, 3))
    clip[..., 0], clip[..., 1], clip[..., 2] = 100, 50 + 10 * np.arange(points), 0.9
    clip[:, 0, 1] += np.linspace(0, drop, frames)
    return clip


def write_clips(root, count=4):
    for folder, drop in zip(ACTIONS, (90, 0), strict=True):
        (root / folder).mkdir(parents=True)
        for number in range(count):
            clip = {"label": folder, "skeletons": skeletons(drop + number / 10).tolist()}
            (root / folder / f"secret-{folder}-{number}.json").write_text(json.dumps(clip))
    return root


def colour_classifier(path, settings=COLOUR_SETTINGS):
    text = """colours (float[1, 3, 6, 8] image, float[1, 1] distance) => (float[1, 3] logits) {
        means = ReduceMean <keepdims = 0> (image, axes)
        logits = Add(means, distance)
    }"""
    return save(model_from_text(text, axes=np.array([2, 3])), path, settings)


def fall_classifier(path):
    """It takes values × frames × points, as most ST-GCNs do, and looks at how far the nose sinks."""
    weights = np.zeros((3, 30, 14, 2), np.float32)
    weights[1, [0, 29], 0, 0] = -1, 1
    text = """falls (float[1, 3, 30, 14] clip) => (float[1, 2] logits) {
        flat = Flatten(clip)
        logits = Gemm(flat, weights, bias)
    }"""
    model = model_from_text(text, weights=weights.reshape(-1, 2), bias=np.array([0, 40], np.float32))
    return save(model, path, 'classes = ["falling", "standing"]\noutput = "logits"\n')


def split_of(root, track="gesture", task=None):
    return read_task(get_track(track), root, task).split


def read_answers(split, file, content, classes=None):
    """By path, each answer's class and probability."""
    text = content if isinstance(content, str | bytes) else json.dumps(content)
    file.write_bytes(text if isinstance(text, bytes) else text.encode())
    catalogue = Catalogue(split.images, split.classes)
    answers = get_track(split.track).read_predictions(Upload(file, file.name, classes), catalogue)
    found = zip(answers.image_rows, answers.class_rows, answers.probabilities, strict=True)
    return {split.images.paths[row]: (split.classes[answer].name, score) for row, answer, score in found}
