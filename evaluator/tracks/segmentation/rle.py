"""COCO's run-length encoding. pycocotools trusts the runs that it is given, so teams' runs are read here."""

import cv2
import msgspec
import numpy as np
from numpy.typing import NDArray

from evaluator.compiled import kernel
from evaluator.tracks.segmentation.values import BACKGROUND, FIELD, LINES, LabelMap


class Rle(msgspec.Struct, gc=False):
    size: tuple[int, int]
    """Height and width."""
    counts: str | list[int]


class Canvas:
    """The union of any number of regions of each class. Raises ValueError for one that does not fit."""

    def __init__(self, width: int, height: int) -> None:
        self._columns = np.zeros((width, height), np.uint8)

    def paint(self, rle: Rle, value: int) -> None:
        width, height = self._columns.shape
        if rle.size != (height, width):
            raise ValueError(
                f"its `size` is {list(rle.size)}, but must be [{height}, {width}]: height, width"
            )
        if isinstance(rle.counts, str):
            runs = _decode(np.frombuffer(bytearray(rle.counts.encode()), np.uint8))
        else:
            runs = np.array([run if 0 <= run <= width * height else -1 for run in rle.counts], np.int64)
        if not len(runs) or runs.min() < 0 or runs.max() > width * height or runs.sum() != width * height:
            quoted = " It is Python's text for bytes: decode them." * (str(rle.counts[:2]) == "b'")
            raise ValueError(
                f"its `counts` are not the runs of {width * height:,} pixels.{quoted}".rstrip(".")
            )
        if value != BACKGROUND:
            _paint(runs, value, self._columns.reshape(-1))

    def label_map(self) -> LabelMap:
        return np.asarray(cv2.transpose(self._columns), np.uint8)


@kernel
def _decode(text: NDArray[np.uint8]) -> NDArray[np.int64]:
    """Five bits a letter, lowest first, and a sixth if more follow. From the fourth on, runs are differences.

    Text that breaks these rules gives no runs.
    """
    runs = np.empty(len(text), np.int64)
    count = number = shift = 0
    for letter in text:
        code = np.int64(letter) - 48
        if not 0 <= code < 64 or shift > 30:
            return runs[:0]
        number |= (code & 31) << shift  # type: ignore[assignment]
        shift += 5
        if not code & 32:
            number -= (1 << shift) if code & 16 else 0
            runs[count] = number + (runs[count - 2] if count > 2 else 0)
            count, number, shift = count + 1, 0, 0
    return runs[: 0 if shift else count]


@kernel
def _paint(runs: NDArray[np.int64], value: int, pixels: LabelMap) -> None:
    """Lines stay on top of the field, whichever comes first."""
    start = 0
    for number in range(len(runs)):
        if number % 2:
            run = pixels[start : start + runs[number]]
            for at in range(len(run)):
                run[at] = LINES if value == LINES or run[at] == LINES else FIELD
        start += runs[number]
