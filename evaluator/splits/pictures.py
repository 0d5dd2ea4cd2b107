"""Reading pictures strictly. OpenCV would fill the rest of a cut-off JPEG with grey."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from evaluator.errors import Refused
from evaluator.sandbox.workspaces import usable_cores
from evaluator.text import printable

_AT_ONCE = 256


def open_picture(path: Path, enough: tuple[int, int] | None = None) -> Image.Image:
    """Decoded whole, and as it is stored. A JPEG may come smaller, down to the size that is `enough`."""
    try:
        with path.open("rb") as file:
            picture = Image.open(file)
            if enough:
                picture.draft(None, enough)
            picture.load()
            picture.getexif()
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        cause = getattr(error, "strerror", None) or "it is cut off, damaged or no image"
        shown = printable(str(path), 1000)
        raise Refused(f"{shown} cannot be read: {cause}. Replace the file, or take it out.") from None
    return picture


def rgb_pixels(picture: Image.Image) -> NDArray[np.uint8]:
    if picture.mode == "I;16":  # Pillow would clip it to white.
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    return np.asarray(picture.convert("RGB"))


def read_thumbnail(path: Path, size: tuple[int, int]) -> NDArray[np.uint8]:
    """RGB, stretched to `size`. Each pixel is the mean of an area, which evens out a sensor's noise."""
    pixels = rgb_pixels(open_picture(path, (2 * size[0], 2 * size[1])))
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), np.uint8)


def read_thumbnails(paths: Sequence[Path], size: tuple[int, int]) -> Iterator[NDArray[np.uint8]]:
    with ThreadPoolExecutor(len(usable_cores())) as pool:
        for start in range(0, len(paths), _AT_ONCE):
            yield from pool.map(partial(read_thumbnail, size=size), paths[start : start + _AT_ONCE])
