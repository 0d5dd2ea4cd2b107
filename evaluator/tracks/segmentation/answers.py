"""From a model's answers to an ordinary zip of PNG masks, each at its image's own size."""

import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import cv2
import msgspec
import numpy as np
from numpy.typing import NDArray

from evaluator.sandbox.model_side import PackedArray, Placement
from evaluator.splits.split import Images, ObjectClass
from evaluator.tracks.segmentation.masks import size_of
from evaluator.tracks.segmentation.rle import Canvas, Rle
from evaluator.tracks.segmentation.spool import Spool
from evaluator.tracks.segmentation.values import FIELD, LINES, LabelMap


class _Answer(msgspec.Struct):
    mask: PackedArray | None = None
    rle: dict[Literal["field", "lines"], Rle] | None = None


class MaskRecorder:
    def __init__(self, images: Images, classes: Sequence[ObjectClass]) -> None:
        self._images = images
        self._pngs = Spool()

    def add(self, row: int, answer: bytes, placement: Placement) -> None:
        values = _label_map(msgspec.json.decode(answer, type=_Answer), placement)
        down, across = _strides(values.shape, placement)
        width, height = size_of(self._images, row)
        rows = _nearest(height, placement.top, placement.height, down)
        columns = _nearest(width, placement.left, placement.width, across)
        self._pngs.put(
            row, cv2.imencode(".png", values.take(columns, axis=1).take(rows, axis=0))[1].tobytes()
        )

    def write(self, path: Path) -> None:
        with zipfile.ZipFile(path, "w") as archive:
            for row in self._pngs:
                archive.writestr(zipfile.ZipInfo(f"{self._images.names[row]}.png"), self._pngs.get(row))


def _label_map(answer: _Answer, placement: Placement) -> LabelMap:
    if answer.mask is not None and answer.rle is None:
        values = answer.mask.unpack()
        if answer.mask.type != "uint8" or values.ndim != 2 or values.max(initial=0) > FIELD:
            raise ValueError(
                "`mask` is a uint8 array of height × width: 0 is background, 1 lines and 2 field"
            )
        return values
    if answer.mask is not None or answer.rle is None:
        raise ValueError("an answer has exactly one of `mask` and `rle`")
    height, width = next((rle.size for rle in answer.rle.values()), (1, 1))
    _strides((height, width), placement)  # Before anything of that size is made.
    canvas = Canvas(width, height)
    for name, rle in answer.rle.items():
        try:
            canvas.paint(rle, LINES if name == "lines" else FIELD)
        except ValueError as error:
            raise ValueError(f"`rle.{name}`: {error}") from None
    return canvas.label_map()


def _strides(shape: Sequence[int], placement: Placement) -> tuple[int, int]:
    """How many pixels of the frame a pixel of the mask covers, down and across."""
    down = _stride(shape[0], 2 * placement.top + placement.height)
    across = _stride(shape[1], 2 * placement.left + placement.width)
    if not down or not across:
        raise ValueError(
            f"a mask of {shape[0]} rows and {shape[1]} columns does not fit the frame. "
            "Give it the frame's height and width, or those divided by whole numbers"
        )
    return down, across


def _stride(side: int, with_equal_margins: int) -> int:
    """A letterbox's far margin may be a pixel wider than the near one. 0 if the side fits neither."""
    frame_sides = with_equal_margins + 1, with_equal_margins
    return next((frame // side for frame in frame_sides if side > 0 and frame % side == 0), 0)


def _nearest(side: int, start: int, length: int, stride: int) -> NDArray[np.int64]:
    """For each pixel along one side of the image, the mask's pixel that holds its centre."""
    return (2 * side * start + (2 * np.arange(side, dtype=np.int64) + 1) * length) // (2 * side * stride)
