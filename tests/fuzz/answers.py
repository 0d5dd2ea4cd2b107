"""A model's lines in the frame protocol: a track's name, a format and an answer, taken to their scores."""

import json
from dataclasses import replace
from types import SimpleNamespace

import numpy as np

from evaluator.sandbox.conversation import Conversation
from evaluator.sandbox.frame_protocol import pack_array
from evaluator.sandbox.limits import RunLimits
from evaluator.sandbox.model_side import Frame
from evaluator.sandbox.processes import Launch
from evaluator.tracks import get_track
from evaluator.tracks.protocol import Upload
from tests.fuzz.predictions import CASES, score
from tests.fuzz.target import Target
from tests.support.masks import rle_of

_FORMAT = {"width": 8, "height": 8, "colour": "yuyv", "fit": "letterbox", "pad": 0}
_DETECTIONS = [
    {"class": "ball", "box": [1.5, 2, 3, 3], "score": 0.9},
    {"class": 3, "point": [4, 4]},
    {"class": "goalpost", "polygon": [[1, 1], [5, 1], [5, 6], [1, 6]]},
]
_SEEDS = [
    ("detection", {}, {"detections": _DETECTIONS, "calls": {"a.onnx": 2}}),
    ("detection", _FORMAT, {"boxes": np.array([[1, 2, 3, 4, 0.5, 0]]), "clip": True}),
    ("segmentation", _FORMAT, {"mask": np.eye(4, dtype=np.uint8), "calls": {"a.onnx": 2}}),
    (
        "segmentation",
        _FORMAT,
        {"rle": {"field": rle_of(np.eye(8)), "lines": {"size": [8, 8], "counts": [64]}}},
    ),
    ("pose", _FORMAT, {"keypoints": [[[3, 4]] * 6], "scores": [0.5], "calls": {"a.onnx": 2}}),
    ("pose", {}, {"keypoints": np.full((1, 6, 3), 5.0), "scores": np.ones(1), "classes": [0]}),
    (
        "gesture",
        {"patch": [4, 4], "patch_distance": 3000},
        {"class": "left", "score": 0.5, "calls": {"a": 1}},
    ),
    ("gesture", _FORMAT, {"probabilities": np.array([0.5, 0.25, 0.25])}),
    ("action", {}, {"probabilities": [0.5, 0.5], "calls": {"a.onnx": 2}}),
]


class _Model:
    """In the place of the channel. It answers the setup with its format, and all else with its answer."""

    def __init__(self, wanted, answer):
        self._lines, self._answer = [wanted], answer

    def show(self, pixels):
        pass

    def ask(self, *_):
        # Slow enough to cut the warm-up short.
        return (self._lines.pop() if self._lines else self._answer) + b"\n", 1.0


def target(folder):
    runs = {}
    for name, case in CASES.items():
        (folder / name).mkdir()
        split, _ = case(folder / name)
        frames = get_track(name).models.frames(split, [folder] * len(split.images))
        frame = Frame(None if name == "action" else np.zeros((12, 16, 3), np.uint8), {"distance": 2000})
        runs[name.encode()] = split, replace(frames, rows=[0], load=lambda row, frame=frame: frame)

    def read(data):
        name, wanted, answer, *_ = *data.split(b"\n"), b"", b""
        split, frames = runs.get(name, runs[b"detection"])
        talk = Conversation(_Model(wanted, answer), SimpleNamespace(), Launch(RunLimits(), [0]), frames)
        talk.begin((16, 12))
        talk.show_frames(lambda done, total: None, count_cpu=False)
        talk.transcript.recorder.write(folder / "answers")
        score(split, Upload(folder / "answers", "answers", from_team=False))

    lines = ([name, *(json.dumps(line, default=pack_array) for line in said)] for name, *said in _SEEDS)
    return Target(["\n".join(three).encode() for three in lines], read)
