"""The frames of a video or a folder, as image files."""

import hashlib
import io
import itertools
import os
import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import cv2
from PIL import ExifTags, ImageOps

from evaluator.errors import Refused
from evaluator.predictions.image_names import IMAGE_SUFFIXES
from evaluator.predictions.unpacking import is_litter
from evaluator.splits.pictures import open_picture

VIDEO_SUFFIXES = frozenset(
    {".avi", ".flv", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".ogv", ".webm", ".wmv"}
    | {".h264", ".h265", ".hevc", ".m2ts", ".mjpeg", ".mts", ".ts"}
)
_COPIED = {"JPEG": ".jpg", "PNG": ".png"}
_JPEG_QUALITY = 95
_BATCH = 64
_WHOLE = 0.95
"""Containers only estimate their number of frames."""


class Frame(NamedTuple):
    number: int
    suffix: str
    data: bytes
    size: tuple[int, int]


def digest_of(source: Path) -> str:
    """Of the content alone, so that a recording is known again under any name."""
    digest = hashlib.sha256()
    for path in _frame_files(source) if source.is_dir() else [source]:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:10]


def frames_of(source: Path, every: int, notify: Callable[[str], None]) -> Iterator[Frame]:
    if not source.is_dir():
        yield from _video_frames(source, every, notify)
        return
    files = _frame_files(source)[::every]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        # In batches, since results would pile up in memory while a slow disk is written to.
        for start in range(0, len(files), _BATCH):
            yield from pool.map(
                _file_frame, itertools.count(start * every, every), files[start : start + _BATCH]
            )


def _frame_files(folder: Path) -> list[Path]:
    """In the order of their numbers, so that frame9 comes before frame10."""
    names = [
        path.relative_to(folder).as_posix()
        for path in folder.rglob("*")
        if path.suffix.lower() in IMAGE_SUFFIXES and not path.is_dir()
    ]
    names.sort(key=lambda name: (re.sub(r"\d+", lambda digits: digits[0].zfill(24), name), name))
    if files := [folder / name for name in names if not is_litter(name)]:
        return files
    raise Refused(f"{folder} holds no images. Name the folder with the frames, or each video in its own row.")


def _file_frame(number: int, path: Path) -> Frame:
    """Labelling tools turn a picture as its camera noted, and the scorer does not. So it is turned here."""
    picture = open_picture(path)
    if picture.format in _COPIED and picture.getexif().get(ExifTags.Base.Orientation, 1) == 1:
        return Frame(number, _COPIED[picture.format], path.read_bytes(), picture.size)
    if picture.mode.startswith(("I", "F")):
        raise Refused(f"{path} has more than 8 bits a channel. Save the frames as PNG or JPEG.")
    upright, file = ImageOps.exif_transpose(picture).convert("RGB"), io.BytesIO()
    upright.save(file, "PNG", compress_level=1)
    return Frame(number, ".png", file.getvalue(), upright.size)


def _video_frames(path: Path, every: int, notify: Callable[[str], None]) -> Iterator[Frame]:
    video = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG)
    damaged = Refused(f"{path} cannot be read as a video. Copy it again, or convert it to MP4 with H.264.")
    try:
        video.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        announced, count = video.get(cv2.CAP_PROP_FRAME_COUNT), 0
        while video.grab():
            if count % every == 0:
                is_decoded, image = video.retrieve()
                if not is_decoded:
                    raise damaged
                data = cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY))[1].tobytes()
                yield Frame(count, ".jpg", data, (image.shape[1], image.shape[0]))
            count += 1
    finally:
        video.release()
    if not count:
        raise damaged
    if count < _WHOLE * announced:
        notify(
            f"{path} ends after {count:,} of the {announced:,.0f} frames that it announces. Is it cut off?"
        )
