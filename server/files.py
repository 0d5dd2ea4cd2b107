"""Files kept by the hash of their content: uploads, labels, images and predictions."""

import contextlib
import errno
import fcntl
import hashlib
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

SCRATCH_MIN_AGE_SECONDS = 60
RESERVE_BYTES = 256 << 20


class StoredFile(NamedTuple):
    hash: str
    size: int


class FileStore:
    def __init__(self, data_folder: Path) -> None:
        self.folder = data_folder / "files"
        self.scratch = data_folder / "scratch"
        self.folder.mkdir(exist_ok=True)
        self.scratch.mkdir(exist_ok=True)

    def path(self, content_hash: str) -> Path:
        return self.folder / content_hash[:2] / content_hash

    def existing(self, content_hash: str | None) -> Path:
        """Raises for a file that we have lost, which must not look like a fault of the team's."""
        path = self.path(content_hash or "")
        if not path.is_file():
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
        return path

    def incoming(self) -> IO[bytes]:
        """A file on the store's own disk that vanishes when it is closed, unless `keep` took it."""
        file = tempfile.NamedTemporaryFile(dir=self.scratch, prefix="incoming-")  # noqa: SIM115
        fcntl.flock(file, fcntl.LOCK_SH)
        return file

    @contextlib.contextmanager
    def scratch_folder(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self.scratch) as name, _locked(Path(name), fcntl.LOCK_SH):
            yield Path(name)

    def sweep(self) -> None:
        """Removes what killed processes have left in scratch. The living hold a lock on theirs."""
        for path in self.scratch.iterdir():
            with contextlib.suppress(OSError):
                if time.time() - path.stat().st_mtime > SCRATCH_MIN_AGE_SECONDS:
                    with _locked(path, fcntl.LOCK_EX | fcntl.LOCK_NB):
                        shutil.rmtree(path) if path.is_dir() else path.unlink()

    def room_for_uploads(self) -> int:
        """Some is kept back, so that what has been accepted can still be scored."""
        total, _, free = shutil.disk_usage(self.folder)
        return free - min(RESERVE_BYTES, total // 10)

    def require_room(self, size: int) -> None:
        if size >= self.room_for_uploads():
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def free_bytes(self) -> int:
        return shutil.disk_usage(self.folder).free

    def keep(self, incoming: IO[bytes], described: StoredFile | None = None) -> StoredFile:
        """Once this returns, the file survives a power cut."""
        incoming.flush()
        stored = described or describe(Path(incoming.name))
        target = self.path(stored.hash)
        target.parent.mkdir(exist_ok=True)
        publish(incoming, target)
        sync_folder(self.folder)
        return stored

    def keep_bytes(self, data: bytes) -> StoredFile:
        with self.incoming() as incoming:
            incoming.write(data)
            return self.keep(incoming)

    def keep_copy(self, source: Path) -> StoredFile:
        with self.incoming() as incoming, source.open("rb") as original:
            shutil.copyfileobj(original, incoming)
            return self.keep(incoming)


@contextlib.contextmanager
def _locked(path: Path, mode: int) -> Iterator[None]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, mode)
        yield
    finally:
        os.close(descriptor)


def describe(path: Path) -> StoredFile:
    with path.open("rb") as file:
        return StoredFile(hashlib.file_digest(file, "sha256").hexdigest(), file.tell())


def publish(incoming: IO[bytes], target: Path) -> None:
    """Gives a finished file its name in one step. Where another process was quicker, its file stays."""
    if not target.exists():
        incoming.flush()
        os.fsync(incoming.fileno())
        with contextlib.suppress(FileExistsError):
            os.link(incoming.name, target)
    sync_folder(target.parent)


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
