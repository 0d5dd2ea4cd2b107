"""Many images, read small and quickly."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from evaluator.errors import Refused
from evaluator.sandbox.workspaces import usable_cores
from evaluator.text import printable

_AT_ONCE = 256


def read_thumbnail(path: Path, size: tuple[int, int]) -> NDArray[np.uint8]:
    """RGB, stretched to `size`. Each pixel is the mean of an area, which evens out a sensor's noise."""
    try:
        with Image.open(path) as image:
            image.draft("RGB", (2 * size[0], 2 * size[1]))
            return np.asarray(image.convert("RGB").resize(size, Image.Resampling.BOX))
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        raise Refused(
            f"{printable(str(path), 1000)} cannot be read as an image. Replace the file, or take it out."
        ) from None


def read_thumbnails(paths: Sequence[Path], size: tuple[int, int]) -> Iterator[NDArray[np.uint8]]:
    with ThreadPoolExecutor(len(usable_cores())) as pool:
        for start in range(0, len(paths), _AT_ONCE):
            yield from pool.map(partial(read_thumbnail, size=size), paths[start : start + _AT_ONCE])
