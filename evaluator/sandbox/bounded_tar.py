"""Walks a tar file from a stranger, plain or gzipped, in bounded memory and time."""

import gzip
import io
import tarfile
import zlib
from collections.abc import Iterator
from typing import IO, cast

from evaluator.byte_sizes import MEGABYTE
from evaluator.sandbox.kinds import GZIP_MAGIC

DAMAGE = (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, RecursionError, ValueError, IndexError)
"""What the standard library raises over a damaged archive."""
_HEADER_BYTES = 1 << 16


class TooLarge(Exception):
    pass


class BoundedFile:
    """Stops at a position, and after `allowance` bytes of reading where that is set."""

    def __init__(self, file: IO[bytes], limit: int) -> None:
        is_gzipped = file.read(2) == GZIP_MAGIC
        file.seek(0)
        self._file = gzip.GzipFile(fileobj=file, mode="rb") if is_gzipped else file
        self._limit = limit
        self.allowance: int | None = None

    def tell(self) -> int:
        return self._file.tell()

    def seek(self, position: int, whence: int = io.SEEK_SET) -> int:
        if position < 0:
            raise tarfile.ReadError("a size is negative")
        if position > self._limit:
            raise TooLarge
        return self._file.seek(position, whence)

    def read(self, size: int) -> bytes:
        if self.allowance is not None:
            if not 0 <= size <= self.allowance:
                raise tarfile.ReadError("a header is too long")
            self.allowance -= size
        data = self._file.read(size)
        if self.tell() > self._limit:
            raise TooLarge
        return data

    def seekable(self) -> bool:
        return True

    def length(self) -> int:
        """Reads to the end, where gzip keeps its checksum."""
        while self.read(MEGABYTE):
            pass
        return self.tell()


class BoundedTar(tarfile.TarFile):
    """`tarfile` alone would read a header of any claimed length into memory."""

    def __init__(self, file: BoundedFile) -> None:
        self._bounded = file
        super().__init__(fileobj=cast(IO[bytes], file))

    def next(self) -> tarfile.TarInfo | None:
        self._bounded.allowance = _HEADER_BYTES
        try:
            return super().next()
        finally:
            self._bounded.allowance = None


def walk(archive: tarfile.TarFile) -> Iterator[tarfile.TarInfo]:
    """Iterating over a TarFile would keep every header."""
    while (member := archive.next()) is not None:
        archive.members.clear()  # type: ignore[attr-defined]
        if member.size < 0 or len(archive.pax_headers) > 100:
            raise tarfile.ReadError("a header is damaged")
        yield member
