"""The pixels of a mask's PNG file, decoded only once its size is known to be right."""

import struct
import zlib
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from evaluator.errors import Refused

SIGNATURE = b"\x89PNG\r\n\x1a\n"

_START = SIGNATURE + b"\0\0\0\rIHDR"
_END = b"\0\0\0\0IEND\xaeB`\x82"
_HEADER = struct.Struct(">IIBB")
_CHUNK = struct.Struct(">I4s")
_HEADER_END = 33
_MOST_CHUNKS = 100_000
_WITH_PALETTE = 3


class Png(NamedTuple):
    pixels: NDArray[Any]
    """8 or 16 bits: grey, BGR, BGRA, or positions in the palette."""
    palette: NDArray[np.uint8] | None
    """A row of RGB per position."""


def decode_png(data: bytes, name: str, width: int, height: int) -> Png:
    if not data.startswith(_START) or len(data) < _HEADER_END:
        cause = "a JPEG, which alters values" if data.startswith(b"\xff\xd8") else "not a PNG file"
        raise Refused(f"{name} is {cause if data else 'empty'}. Save each mask as a PNG.")
    *size, depth, colour_type = _HEADER.unpack_from(data, len(_START))
    if size != [width, height]:
        raise Refused(
            f"{name} has {size[0]:,} × {size[1]:,} pixels, but its image has {width:,} × {height:,}. "
            "Resize each mask to its own image with nearest-neighbour sampling, and without a letterbox."
        )
    header = data[:_HEADER_END]
    compressed, colours = _needed_chunks(data, name)
    if colour_type == _WITH_PALETTE:
        header = _as_grey(header)
    file = np.frombuffer(b"".join([header, *compressed, _END]), np.uint8)
    try:
        pixels = cv2.imdecode(file, cv2.IMREAD_UNCHANGED)
    except cv2.error:
        pixels = None
    if pixels is None or (colour_type == _WITH_PALETTE and (depth > 8 or not colours or len(colours) % 3)):
        raise _damaged(name)
    if colour_type != _WITH_PALETTE:
        return Png(pixels, None)
    # The decoder stretches grey of fewer than 8 bits to the range of a byte.
    positions = pixels if depth == 8 else np.bitwise_and(pixels, (1 << depth) - 1)
    return Png(positions, np.frombuffer(colours, np.uint8).reshape(-1, 3)[:256])


def _needed_chunks(data: bytes, name: str) -> tuple[list[memoryview], bytes]:
    """Those with the pixels, and the palette. Comments and colour profiles may unpack to any size."""
    view, start = memoryview(data), _HEADER_END
    compressed, palette = [], b""
    for _ in range(_MOST_CHUNKS):
        if start + len(_END) > len(data):
            break
        length, kind = _CHUNK.unpack_from(data, start)
        end = start + length + len(_END)
        if kind == b"IDAT":
            compressed.append(view[start:end])
        elif kind == b"PLTE":
            palette = data[start + _CHUNK.size : end - 4]
            if _checksum(kind + palette) != data[end - 4 : end]:
                break
        elif kind == b"IEND" and compressed:
            return compressed, palette
        start = end
    raise _damaged(name)


def _as_grey(header: bytes) -> bytes:
    """Positions in a palette are stored just as grey is. Under their own header they would become colours."""
    fields = header[12:25] + b"\0" + header[26:29]
    return header[:12] + fields + _checksum(fields)


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4)


def _damaged(name: str) -> Refused:
    return Refused(f"{name}: the PNG is cut off (incomplete) or damaged. Save it again.")
