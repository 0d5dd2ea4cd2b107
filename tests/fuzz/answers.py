"""The frame protocol through real pipes: a track's name and what the model writes, taken to its scores."""

import json
import os
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np

from evaluator.sandbox.conversation import converse
from evaluator.sandbox.failures import ModelFailed
from evaluator.sandbox.frame_protocol import ANSWERS_FILE, REQUESTS_FILE, pack_array
from evaluator.sandbox.limits import RunLimits
from evaluator.sandbox.model_side import Frame
from evaluator.sandbox.processes import Launch
from evaluator.tracks import get_track
from evaluator.tracks.protocol import Upload
from tests.fuzz.predictions import CASES
from tests.fuzz.scores import check_upload
from tests.fuzz.target import Target
from tests.support.masks import rle_of

_NEXT_WRITE = b"|"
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
    """In the place of a process. Whenever it is waited for it makes its next write, and its last twice."""

    log = ""

    def __init__(self, writes, requests, answers, always_ready):
        self._writes, self._requests, self._answers = iter([*writes, *writes[-1:]]), requests, answers
        self.fileno = always_ready.fileno

    def read_log(self):
        self._requests.read(1 << 16)
        if (write := next(self._writes, None)) is not None:
            self._answers.write(write)
        return write is not None

    def why_ended(self):
        return ModelFailed("crashed")

    def wait(self, seconds):
        return 0


@contextmanager
def _start(writes, launch):
    with ExitStack() as held:
        paths = launch.channel / REQUESTS_FILE, launch.channel / ANSWERS_FILE, Path(os.devnull)
        files = [held.enter_context(path.open("r+b", buffering=0)) for path in paths]
        os.set_blocking(files[0].fileno(), False)
        yield _Model(writes, *files)


def target(folder):
    runs = {}
    for name, case in CASES.items():
        (folder / name).mkdir()
        split, _ = case(folder / name)
        frames = get_track(name).models.frames(split, [folder] * len(split.images))
        frame = Frame(None if name == "action" else np.zeros((12, 16, 3), np.uint8), {"distance": 2000})
        runs[name.encode()] = split, replace(frames, rows=[0], load=lambda row, frame=frame: frame)

    @patch("evaluator.sandbox.conversation.WARM_UP_FRAMES", 1)
    def read(data):
        name, *writes = data.split(_NEXT_WRITE)
        split, frames = runs.get(name, runs[b"detection"])
        launch = Launch(RunLimits(answer_bytes=16_000), [0])
        transcript = converse(partial(_start, writes), folder, launch, frames, camera=(16, 12))
        transcript.recorder.write(folder / "answers")
        check_upload(split, Upload(folder / "answers", "answers", from_team=False))

    def written(name, *lines):
        writes = (json.dumps(line, default=pack_array).encode() + b"\n" for line in lines)
        return _NEXT_WRITE.join([name.encode(), *writes])

    seeds = [written(*seed) for seed in _SEEDS]
    in_pieces = seeds[0].replace(b"{}", b"{|}\r")
    return Target([*seeds, in_pieces], read, ["evaluator/sandbox/conv*.py", "evaluator/**/answers.py"])
