"""Tells what an upload is from a look at its content. Nothing here parses a model."""

import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Literal

from evaluator.errors import Refused

Kind = Literal["predictions", "onnx", "container"]
KIND_NAMES: dict[Kind, str] = {
    "predictions": "prediction files",
    "onnx": "ONNX models",
    "container": "container images",
}

GZIP_MAGIC = b"\x1f\x8b"
_HEAD_BYTES = 1 << 16
_TAR_BLOCK = 512
_IMAGE_NAMES = {"blobs", "index.json", "manifest.json", "oci-layout", "repositories"}
_ONNX_FIELD_TAGS = b"\x12\x1a\x22\x28\x32\x3a\x42"
"""What may follow a model's IR version: its producer, domain, version, description, graph or opsets."""


def name_kinds(kinds: Sequence[Kind]) -> str:
    *others, last = (KIND_NAMES[kind] for kind in kinds)
    return f"{', '.join(others)} and {last}" if others else last


def kind_of(path: Path) -> Kind:
    """Whatever is not a model counts as predictions, and their reader says what is wrong with it."""
    if not path.is_file():
        return "predictions"
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if head.startswith(b"PK"):
        return "onnx" if _zip_holds_onnx(path) else "predictions"
    if len(head) > 2 and head[0] == 0x08 and 0 < head[1] < 0x40 and head[2] in _ONNX_FIELD_TAGS:
        return "onnx"
    if head.startswith(GZIP_MAGIC):
        try:
            head = zlib.decompressobj(wbits=31).decompress(head, _HEAD_BYTES)
        except zlib.error:
            return "predictions"
    return "container" if _starts_image_archive(head) else "predictions"


def _zip_holds_onnx(path: Path) -> bool:
    from evaluator.predictions.unpacking import open_zip  # It brings numpy, which other uploads are spared.

    try:
        with open_zip(path, path.name) as archive:
            return any(name.lower().endswith(".onnx") for name in archive.namelist())
    except (Refused, zipfile.BadZipFile, NotImplementedError, ValueError, OSError):
        return False


def _starts_image_archive(head: bytes) -> bool:
    """Looks for a tar header with a name that `docker save` or `podman save` would write."""
    for start in range(0, len(head), _TAR_BLOCK):
        header = head[start : start + _TAR_BLOCK]
        if header[257:262] == b"ustar":
            parts = PurePosixPath(header[:100].partition(b"\0")[0].decode("latin-1")).parts
            if parts and (parts[0] in _IMAGE_NAMES or _is_digest(parts[0].partition(".")[0])):
                return True
    return False


def _is_digest(name: str) -> bool:
    return len(name) == 64 and not name.strip("0123456789abcdef")
