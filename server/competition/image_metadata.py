"""Takes metadata out of image files without encoding them again."""

import struct
from collections.abc import Iterator

_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_PNG_PIXEL_CHUNKS = {b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND"}
_JPEG_START = b"\xff\xd8"
_JPEG_SCAN = 0xDA
_JPEG_METADATA = {*range(0xE1, 0xEE), 0xEF, 0xFE}
"""EXIF, XMP, profiles and comments. JFIF's and Adobe's segments stay, since they say how to decode colour."""


def without_metadata(image: bytes) -> bytes:
    """The same pixels, without the times, places and comments that cameras and tools leave in a file."""
    if image.startswith(_PNG_SIGNATURE):
        return b"".join(_png_pixel_chunks(image))
    if image.startswith(_JPEG_START):
        return b"".join(_jpeg_pixel_segments(image))
    return image


def _png_pixel_chunks(image: bytes) -> Iterator[bytes]:
    yield _PNG_SIGNATURE
    position = len(_PNG_SIGNATURE)
    while position + 8 <= len(image):
        length, kind = struct.unpack_from(">I4s", image, position)
        if kind in _PNG_PIXEL_CHUNKS:
            yield image[position : position + length + 12]
        position += length + 12


def _jpeg_pixel_segments(image: bytes) -> Iterator[bytes]:
    yield _JPEG_START
    position = len(_JPEG_START)
    while position + 4 <= len(image):
        marker, length = struct.unpack_from(">xBH", image, position)
        if marker == _JPEG_SCAN:
            break
        if marker == 0xFF:
            position += 1
            continue
        if marker not in _JPEG_METADATA:
            yield image[position : position + length + 2]
        position += length + 2
    yield image[position:]
