"""Writing a file so that an interruption leaves the earlier one, or none."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO


@contextmanager
def whole_file(path: Path, *, private: bool = False) -> Iterator[BinaryIO]:
    """Until it is whole, it has the stem of `path` and another suffix. A private one is its owner's alone."""
    unfinished = path.with_suffix(f".unfinished-{secrets.token_hex(6)}")
    try:
        with open(unfinished, "xb", opener=partial(os.open, mode=0o600 if private else 0o666)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)
