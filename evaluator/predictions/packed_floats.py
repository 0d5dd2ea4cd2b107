"""From decoded records to an array, without touching each number from Python."""

from collections.abc import Sequence
from functools import cache
from typing import TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

Record = TypeVar("Record")

_FLOAT_MARK = 0xCB
_FLOAT_BYTES = 9
_encode = msgspec.msgpack.Encoder().encode


def packed_floats(records: Sequence[Record], zeros: Record) -> NDArray[np.float64]:
    """A row for each record. All have the shape of `zeros`, and hold floats alone.

    MessagePack gives each such record the same length, with every float at a fixed place.
    """
    layout = _encode(zeros)
    offsets = _float_offsets(layout)
    packed = _encode(records)
    first = len(packed) - len(layout) * len(records)
    rows = np.empty((len(records), len(offsets)))
    for column, offset in enumerate(offsets if records else ()):
        rows[:, column] = np.ndarray(len(records), ">f8", packed, first + offset, (len(layout),))
    return rows


@cache
def _float_offsets(layout: bytes) -> list[int]:
    return [position + 1 for position, byte in enumerate(layout) if byte == _FLOAT_MARK]


def packed_lists(lists: Sequence[Sequence[float]]) -> NDArray[np.float64]:
    """A view with a row for each list of floats. There is at least one, and all have the same length."""
    packed, length, width = _encode(lists), len(_encode(lists[0])), len(lists[0])
    first = len(packed) - length * (len(lists) - 1) - _FLOAT_BYTES * width + 1
    return np.ndarray((len(lists), width), ">f8", packed, first, (length, _FLOAT_BYTES))
