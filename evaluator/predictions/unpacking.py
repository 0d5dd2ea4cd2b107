"""The files in an upload, whether it is plain, gzip, zip, tar or a folder. Nothing is written to disk."""

import gzip
import io
import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePath
from typing import NamedTuple

from evaluator.byte_sizes import MEGABYTE
from evaluator.checkpoints import is_checkpoint
from evaluator.errors import Refused
from evaluator.predictions.limits import MAX_FILES, MAX_UNPACKED_BYTES
from evaluator.text import printable
from evaluator.tracks.protocol import Upload

_GZIP = b"\x1f\x8b"
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_ZIP_DIRECTORY_ENTRY = b"PK\x01\x02"
_OTHER_ARCHIVES = (b"7z\xbc\xaf", b"Rar!\x1a", b"BZh91AY", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd")
_LITTER = {"__macosx", "thumbs.db", "desktop.ini", "__pycache__"}
_DAMAGE = (
    zipfile.BadZipFile,
    gzip.BadGzipFile,
    tarfile.TarError,
    zlib.error,
    EOFError,
    NotImplementedError,
    OverflowError,
    RecursionError,
    ValueError,
)


class Member(NamedTuple):
    path: str
    """Inside the upload, with forward slashes. Of a single file, its name."""
    name: str
    """What messages call it."""
    data: bytes


class Entry(NamedTuple):
    """A file that is not read yet."""

    path: str
    size: int
    read: Callable[[], bytes]

    @property
    def suffix(self) -> str:
        return f".{self.path.rpartition('.')[2].lower()}"


def unpack(upload: Upload, skip_suffixes: Collection[str] = ()) -> Iterator[Member]:
    """Yields one file at a time, in order of path, leaving out litter and those with a given suffix."""
    with opened(upload) as content:
        if isinstance(content, bytes):
            yield Member(upload.name.removesuffix(".gz"), upload.name, content)
            return
        entries = [entry for entry in content if entry.suffix not in skip_suffixes]
        room = MAX_UNPACKED_BYTES - sum(entry.size for entry in entries)
        check_room(room, upload.name)
        for path, size, read in entries:
            name, data = f"{upload.name}: {printable(path)}", read()
            if data.startswith(_GZIP):
                path, data = path.removesuffix(".gz"), _gunzip(io.BytesIO(data), room + size, upload.name)
                room += size - len(data)
            yield Member(path, name, data)


def is_litter(path: str) -> bool:
    """What operating systems and editors leave in folders."""
    return path.endswith("~") or any(
        part in _LITTER or (part.startswith(".") and part.strip(".")) for part in path.lower().split("/")
    )


def folder_files(folder: Path, name: str) -> list[tuple[str, Path]]:
    """Every file below a folder with its relative path, sorted and without litter."""

    def fail(error: OSError) -> None:
        raise _unreadable(name, error)

    files = []
    for parent, folders, names in os.walk(folder, onerror=fail):
        folders[:] = [child for child in folders if not is_litter(child)]
        here = Path(parent)
        prefix = "".join(f"{part}/" for part in PurePath(parent).relative_to(folder).parts)
        files += [(prefix + child, here / child) for child in names if not is_litter(child)]
        _check_file_count(len(files), name)
    return sorted((relative, path) for relative, path in files if path.is_file())


def open_zip(path: Path, name: str) -> zipfile.ZipFile:
    """zipfile lists every entry in memory, whatever the archive claims, so they are counted first."""
    count, overlap = 0, b""
    with path.open("rb") as file:
        while block := file.read(MEGABYTE):
            count += (overlap + block).count(_ZIP_DIRECTORY_ENTRY)
            overlap = block[-3:]
            _check_file_count(count, name)
    return zipfile.ZipFile(path)


@contextmanager
def opened(upload: Upload) -> Iterator[bytes | Sequence[Entry]]:
    """A single file's content, or else the files inside, in order of path and without litter."""
    path, name = upload.path, upload.name
    try:
        if path.is_dir():
            files = folder_files(path, name)
            yield [Entry(relative, file.stat().st_size, file.read_bytes) for relative, file in files]
            return
        with path.open("rb") as file:
            head = file.peek()
            content = None if head.startswith(_ZIP) else _single_file(file, head, name)
        if content is None:
            with open_zip(path, name) as archive:
                yield _tidied(_zip_entries(archive, name))
        else:
            yield _tidied(_tar_entries(content, name)) if content[257:262] == b"ustar" else content
    except _DAMAGE:
        raise _damaged(name) from None
    except (FileNotFoundError, PermissionError) as error:
        raise _unreadable(name, error) from None


def _tidied(entries: list[Entry]) -> list[Entry]:
    return sorted((entry for entry in entries if not is_litter(entry.path)), key=lambda entry: entry.path)


def _single_file(file: io.BufferedReader, head: bytes, name: str) -> bytes:
    if head.startswith(_GZIP):
        data = _gunzip(file, MAX_UNPACKED_BYTES, name)
    else:
        size = os.fstat(file.fileno()).st_size
        check_room(MAX_UNPACKED_BYTES - size, name)
        data = file.read(size or MAX_UNPACKED_BYTES + 1)  # A pipe has no size.
        check_room(MAX_UNPACKED_BYTES - len(data), name)
    if data.startswith((_GZIP, *_ZIP, *_OTHER_ARCHIVES)):
        raise Refused(f"{name} is packed twice, or in a way that we do not read. Use zip, gzip or tar.gz.")
    return data


def _gunzip(file: io.BufferedIOBase, room: int, name: str) -> bytes:
    unpacked = io.BytesIO()
    with gzip.GzipFile(fileobj=file) as packed:
        while block := packed.read(MEGABYTE):
            unpacked.write(block)
            check_room(room - unpacked.tell(), name)
    return unpacked.getvalue()


def _zip_entries(archive: zipfile.ZipFile, name: str) -> list[Entry]:
    def read(info: zipfile.ZipInfo) -> bytes:
        if info.flag_bits & 1:
            raise Refused(f"{name} is protected by a password. Pack it without one.")
        # zipfile puts no bound on what the other methods unpack at once.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Refused(f"{name} uses a compression that we do not read. Pack it with Deflate.")
        if info.header_offset < 0:
            raise _damaged(name)
        with archive.open(info) as file:
            # With a size given, no more is unpacked than the header claims, and a lie fails the checksum.
            return file.read(info.file_size + 1)

    if "xl/workbook.xml" in archive.NameToInfo or "META-INF/manifest.xml" in archive.NameToInfo:
        raise Refused(f"{name} is a spreadsheet. Save it as CSV.")
    if is_checkpoint(archive.NameToInfo):
        raise Refused(
            f"{name} is a PyTorch checkpoint. Send its predictions or, if models are taken, its ONNX export."
        )
    return [
        Entry(path, info.file_size, partial(read, info))
        for info in archive.infolist()
        if not (path := info.filename.replace("\\", "/")).endswith("/")
    ]


def _tar_entries(data: bytes, name: str) -> list[Entry]:
    def read(info: tarfile.TarInfo) -> bytes:
        return data[info.offset_data : info.offset_data + info.size]

    entries = []
    with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
        for count, info in enumerate(archive, start=1):
            _check_file_count(count, name)
            if info.size < 0 or info.issparse():
                raise _damaged(name)
            if info.isfile():
                entries.append(Entry(info.name, info.size, partial(read, info)))
            elif not info.isdir() and info.name.endswith(".txt"):
                raise Refused(f"{name}: {printable(info.name)} is a link. Pack the file itself.")
        # tarfile stops without a word where a header is missing or broken.
        if data[archive.offset : archive.offset + tarfile.BLOCKSIZE] != bytes(tarfile.BLOCKSIZE):
            raise _damaged(name)
    return entries


def check_room(room: int, name: str) -> None:
    if room < 0:
        raise Refused(
            f"{name} is over the limit of {MAX_UNPACKED_BYTES // MEGABYTE} MB once unpacked. "
            "Leave out other files and predictions with very low scores."
        )


def _check_file_count(count: int, name: str) -> None:
    if count > MAX_FILES:
        raise Refused(f"{name} holds more than the limit of {MAX_FILES:,} files. Send only the predictions.")


def _damaged(name: str) -> Refused:
    return Refused(f"{name}: the archive is cut off (incomplete) or damaged. Pack it and send it again.")


def _unreadable(name: str, error: OSError) -> Refused:
    return Refused(f"{name} cannot be read: {error.strerror}.")
