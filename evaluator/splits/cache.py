"""Parsed labels, kept on disk by the hash of their file and of the code that parsed it."""

import contextlib
import functools
import hashlib
import marshal
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import platformdirs

from evaluator.byte_sizes import GIGABYTE
from evaluator.splits.split import Split
from evaluator.splits.storage import pack, unpack
from evaluator.whole_file import whole_file

Parsed = TypeVar("Parsed")

_KEPT_BYTES = GIGABYTE
_SEAL_SIZE = hashlib.sha256().digest_size
_SUFFIX = ".parsed-labels"
_SOURCES = Path(__file__).parents[1]


def cached_split(data: bytes, reader: str, parse: Callable[[], Split]) -> Split:
    """`reader` names the way in which `data` is parsed."""
    return _cached(_entry(data, reader), parse, pack, unpack)


def cached_document(data: bytes, reader: str, parse: Callable[[], Any]) -> Any:
    """The same for plain data. marshal keeps one copy of what aliases repeat, and runs no code."""
    return _cached(_entry(data, reader), parse, marshal.dumps, marshal.loads)


def _entry(data: bytes, reader: str) -> Path:
    folder = Path(os.environ.get("TORSOBENCH_CACHE") or platformdirs.user_cache_dir("torsobench"))
    key = hashlib.sha256(_code_digest(_SOURCES))
    key.update(data)
    return folder / f"{reader}-{key.hexdigest()}{_SUFFIX}"


@functools.cache
def _code_digest(sources: Path) -> bytes:
    """Any change of the evaluator or of Python retires all entries, so no stale one is scored against."""
    digest = hashlib.sha256(sys.version.encode())
    for path in sorted(sources.rglob("*.py"), key=str):
        digest.update(path.read_bytes())
    return digest.digest()


def _cached(
    path: Path,
    parse: Callable[[], Parsed],
    encode: Callable[[Parsed], bytes],
    decode: Callable[[bytes], Parsed],
) -> Parsed:
    with contextlib.suppress(OSError):
        stored = path.read_bytes()
        if stored[:_SEAL_SIZE] == _seal(encoded := stored[_SEAL_SIZE:]):
            with contextlib.suppress(OSError):
                os.utime(path)
            return decode(encoded)
    parsed = parse()
    encoded = encode(parsed)
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        _make_room(path.parent, len(encoded))
        with whole_file(path, private=True) as file:
            file.writelines([_seal(encoded), encoded])
    return parsed


def _make_room(folder: Path, taken: int) -> None:
    """Every edit of a labels file leaves an entry behind. Those that were used longest ago go first."""
    entries = {path: path.stat() for path in folder.glob(f"*{_SUFFIX}")}
    for path in sorted(entries, key=lambda path: -entries[path].st_mtime_ns):
        taken += entries[path].st_size
        if taken > _KEPT_BYTES:
            path.unlink(missing_ok=True)


def _seal(encoded: bytes) -> bytes:
    """A damaged entry must be parsed again, not scored against."""
    return hashlib.sha256(encoded).digest()
