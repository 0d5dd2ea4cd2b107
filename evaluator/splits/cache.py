"""Parsed labels, kept on disk by the hash of their file."""

import contextlib
import hashlib
import os
from collections.abc import Callable
from pathlib import Path

import platformdirs

from evaluator.private_file import private_file
from evaluator.splits.split import Split
from evaluator.splits.storage import pack, unpack


def cached_split(data: bytes, reader: str, parse: Callable[[], Split]) -> Split:
    """`reader` names the code that parses `data`, with a version that changes whenever its result does."""
    folder = Path(os.environ.get("TORSOBENCH_CACHE") or platformdirs.user_cache_dir("torsobench"))
    path = folder / f"{reader}-{hashlib.sha256(data).hexdigest()}.split"
    with contextlib.suppress(OSError):
        stored = path.read_bytes()
        if stored == _sealed(stored[_SEAL_SIZE:]):
            return unpack(stored[_SEAL_SIZE:])
    split = parse()
    with contextlib.suppress(OSError):
        _write_whole(path, _sealed(pack(split)))
    return split


_SEAL_SIZE = hashlib.sha256().digest_size


def _sealed(packed: bytes) -> bytes:
    """A damaged entry must be parsed again, not scored against."""
    return hashlib.sha256(packed).digest() + packed


def _write_whole(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with private_file(path) as file:
        file.write(data)
