"""Bytes by row, in a temporary file that goes when this object does."""

import os
import tempfile
import threading
import weakref
from collections.abc import Iterator


class Spool:
    """Threads may share it."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(buffering=1 << 16)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._places: dict[int, tuple[int, int]] = {}
        self._turn = threading.Lock()
        self._end = 0
        self._is_at_end = True

    def __iter__(self) -> Iterator[int]:
        return iter(sorted(self._places))

    def put(self, row: int, data: bytes | memoryview) -> None:
        with self._turn:
            if not self._is_at_end:
                self._file.seek(0, os.SEEK_END)
                self._is_at_end = True
            size = self._file.write(data)
            self._places[row] = self._end, size
            self._end += size

    def get(self, row: int) -> bytearray:
        """Writeable, since a kernel would be compiled a second time for a read-only array."""
        start, size = self._places[row]
        with self._turn:
            self._is_at_end = False
            self._file.seek(start)
            return bytearray(self._file.read(size))
