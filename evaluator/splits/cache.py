"""Parsed labels, kept on disk by the hash of their file."""

import contextlib
import hashlib
import marshal
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import platformdirs

from evaluator.splits.split import Split
from evaluator.splits.storage import pack, unpack
from evaluator.whole_file import whole_file

Parsed = TypeVar("Parsed")

_SEAL_SIZE = hashlib.sha256().digest_size


def cached_split(data: bytes, reader: str, parse: Callable[[], Split]) -> Split:
    """`reader` names the code that parses `data`, with a version that changes whenever its result does."""
    return _cached(_entry(data, reader, "split"), parse, pack, unpack)


def cached_document(data: bytes, reader: str, parse: Callable[[], Any]) -> Any:
    """The same for plain data. marshal keeps one copy of what aliases repeat, and runs no code."""
    return _cached(
        _entry(data, reader, str(sys.implementation.cache_tag)), parse, marshal.dumps, marshal.loads
    )


def _entry(data: bytes, reader: str, form: str) -> Path:
    folder = Path(os.environ.get("TORSOBENCH_CACHE") or platformdirs.user_cache_dir("torsobench"))
    return folder / f"{reader}-{hashlib.sha256(data).hexdigest()}.{form}"


def _cached(
    path: Path,
    parse: Callable[[], Parsed],
    encode: Callable[[Parsed], bytes],
    decode: Callable[[bytes], Parsed],
) -> Parsed:
    with contextlib.suppress(OSError):
        stored = path.read_bytes()
        if stored[:_SEAL_SIZE] == _seal(encoded := stored[_SEAL_SIZE:]):
            return decode(encoded)
    parsed = parse()
    encoded = encode(parsed)
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with whole_file(path, private=True) as file:
            file.writelines([_seal(encoded), encoded])
    return parsed


def _seal(encoded: bytes) -> bytes:
    """A damaged entry must be parsed again, not scored against."""
    return hashlib.sha256(encoded).digest()
