"""What `darknet detector test -out` writes: a list of frames, each with its objects."""

import re
from functools import partial

import msgspec
import numpy as np
from numpy.typing import NDArray

from evaluator.predictions.draft import Batch, Draft, score_column
from evaluator.predictions.json_records import decode_list
from evaluator.predictions.packed_floats import packed_floats

_FILE_NAME = re.compile(rb'"filename":"[^"\n]*"')
_SEPARATOR = re.compile(rb"\\+(?!u[0-9a-fA-F]{4})/?")


class _Coordinates(msgspec.Struct, gc=False):
    center_x: float
    center_y: float
    width: float
    height: float


class _Object(msgspec.Struct, gc=False):
    class_id: int
    relative_coordinates: _Coordinates
    name: str = ""
    confidence: float | None = None


class _Frame(msgspec.Struct, gc=False):
    filename: str
    objects: list[_Object]


_ZEROS = _Coordinates(0.0, 0.0, 0.0, 0.0)
_decode = msgspec.json.Decoder(list[_Frame]).decode


def read_darknet_json(data: bytes, name: str) -> Draft:
    draft = Draft(name, boxes="centred fractions", classes_from_zero=True)
    for count, frames in decode_list(data, _decode_frames, name, "frame"):
        objects = [found for frame in frames for found in frame.objects]
        ends = np.cumsum([len(frame.objects) for frame in frames])
        draft.add(
            Batch(
                images=[frame.filename for frame in frames for _ in frame.objects],
                classes=[found.name or found.class_id for found in objects],
                boxes=packed_floats([found.relative_coordinates for found in objects], _ZEROS),
                scores=score_column([found.confidence for found in objects]),
                place=partial(_place, name, count, ends),
            )
        )
    return draft


def _decode_frames(piece: bytes) -> list[_Frame]:
    """darknet prints paths as they are, so that the \\t of data\\test would be read as a tab."""
    if b"\\" in piece or b'\r"' in piece:
        piece = _FILE_NAME.sub(lambda found: _SEPARATOR.sub(b"/", found[0]).replace(b"\r", b" "), piece)
    return _decode(piece)


def _place(name: str, count: int, ends: NDArray[np.int64], position: int) -> str:
    return f"{name}, frame {count + int(np.searchsorted(ends, position, side='right')) + 1:,}"
