"""The frame protocol, and the model's side of it for Python. docs/frame-protocol.md describes it.

This file needs only numpy. It lies in the channel's folder too, for a team's own program to import.
"""

from __future__ import annotations

import binascii
import json
import mmap
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

VERSION = 1
FOLDER_VARIABLE = "TORSOBENCH_CHANNEL"
FRAME_FILE, REQUESTS_FILE, ANSWERS_FILE = "frame", "requests", "answers"

Colour = Literal["rgb", "bgr", "grey", "yuv", "yuyv"]
Fit = Literal["stretch", "letterbox"]
BYTES_PER_PIXEL: dict[Colour, int] = {"rgb": 3, "bgr": 3, "grey": 1, "yuv": 3, "yuyv": 2}


class Setup(NamedTuple):
    """What a model is told before it says which frames it wants."""

    track: str
    classes: list[str]
    inputs: list[str]
    """The names of the extra inputs that come with each frame."""
    camera: list[int] | None
    """Width and height, if the run has a hardware profile."""
    cores: int
    keypoints: Sequence[str] = ()
    """In the pose track, their names in the order of an answer."""


class FrameFormat(NamedTuple):
    """What a model asks for. Without a size it gets the camera's, or else each image's own."""

    width: int | None = None
    height: int | None = None
    colour: Colour = "rgb"
    fit: Fit = "stretch"
    pad: int = 114
    """The grey level of a letterbox's margin."""
    patch: tuple[int, int] | None = None
    """For gestures: only this width and height at the top centre, in pixels of a frame with 480 lines."""
    patch_distance: float | None = None
    """The patch has its size at this `distance`, and is larger for a nearer referee."""


Pixels = NDArray[np.uint8]
"""Height, width and bytes per pixel. Read-only, and overwritten by the next frame."""
Answer = Mapping[str, Any]
"""In the track's form, in pixels of the frame as it was given. It may hold numpy arrays."""


def pack_array(value: Any) -> Any:
    """Arrays travel as their bytes: printing floats would take longer than a small network does."""
    if isinstance(value, np.generic):
        return value.item()
    if not isinstance(value, np.ndarray):
        raise TypeError(f"An answer cannot hold a {type(value).__name__}")
    is_bytes = value.dtype.char in "B?"
    data = value.astype("u1" if is_bytes else "<f4", copy=False).tobytes()
    return {
        "type": "uint8" if is_bytes else "float32",
        "shape": value.shape,
        "base64": binascii.b2a_base64(data, newline=False).decode(),
    }


class Channel:
    """The model's end. Read `setup`, load the networks, then call `serve`."""

    def __init__(self) -> None:
        folder = Path(os.environ[FOLDER_VARIABLE])
        with (folder / FRAME_FILE).open("rb") as file:
            self._frame = np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), np.uint8)
        self._requests = (folder / REQUESTS_FILE).open("rb")
        self._answers = (folder / ANSWERS_FILE).open("wb")
        self._encode = json.JSONEncoder(separators=(",", ":"), default=pack_array).encode
        setup = json.loads(self._requests.readline())
        self.setup = Setup(*(setup[field] for field in Setup._fields))

    def serve(self, wanted: FrameFormat, answer: Callable[[Pixels, dict[str, Any]], Answer]) -> None:
        """Calls `answer` with each frame and its extra inputs, until the run ends."""
        self._send(wanted._asdict())
        depth = BYTES_PER_PIXEL[wanted.colour]
        decode = json.JSONDecoder().raw_decode
        for line in self._requests:
            request, _ = decode(line.decode())
            height, width = request["height"], request["width"]
            pixels = self._frame[: height * width * depth].reshape(height, width, depth)
            self._send(answer(pixels, request["inputs"]))

    def refuse(self, message: str) -> NoReturn:
        """Ends the run with a message for the team, which it sees if this is a practice run."""
        self._send({"error": message})
        raise SystemExit(2)

    def _send(self, message: Answer) -> None:
        self._answers.write(self._encode(message).encode() + b"\n")
        self._answers.flush()
