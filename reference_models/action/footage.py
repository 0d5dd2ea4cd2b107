"""The frames of a video, or of a folder of images."""

import re
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from evaluator.errors import Refused
from evaluator.predictions.image_names import IMAGE_SUFFIXES
from evaluator.predictions.unpacking import folder_files
from evaluator.sandbox.failures import SandboxFault
from evaluator.sandbox.fitting import read_image
from evaluator.sandbox.frame_protocol import Pixels


def read_footage(path: Path) -> Iterator[Pixels]:
    """BGR. A folder's images go by the numbers in their names, so that 9 comes before 10."""
    frames = _images(path) if path.is_dir() else _video(path)
    if (first := next(frames, None)) is None:
        raise Refused(f"{path} holds no frames that can be read. Give a video, or a folder of images.")
    yield first
    yield from frames


def _images(folder: Path) -> Iterator[Pixels]:
    files = [pair for pair in folder_files(folder, str(folder)) if pair[1].suffix.lower() in IMAGE_SUFFIXES]
    for _, file in sorted(
        files, key=lambda pair: re.sub(r"\d+", lambda digits: digits[0].zfill(30), pair[0])
    ):
        try:
            yield read_image(file)
        except SandboxFault as fault:
            raise Refused(str(fault)) from None


def _video(path: Path) -> Iterator[Pixels]:
    video = cv2.VideoCapture(str(path.resolve()))
    try:
        while (read := video.read())[0]:
            yield np.asarray(read[1], np.uint8)
    finally:
        video.release()
