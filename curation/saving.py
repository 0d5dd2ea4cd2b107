"""Files and folders that appear whole or not at all."""

import filecmp
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath, PureWindowsPath

from evaluator.errors import Refused
from evaluator.text import quoted
from evaluator.whole_file import whole_file


@contextmanager
def _writing_to(path: Path) -> Iterator[None]:
    try:
        path.absolute().parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise Refused(f"{path} cannot be written ({error}). Mend that, and try again.") from None


@contextmanager
def scratch_beside(path: Path) -> Iterator[Path]:
    """A free name on the same disk as `path`. Whatever is left under it goes."""
    scratch = path.absolute().parent / f".unfinished-{secrets.token_hex(6)}"
    with _writing_to(path):
        try:
            yield scratch
        finally:
            shutil.rmtree(scratch) if scratch.is_dir() else scratch.unlink(missing_ok=True)


def replace_file(path: Path, data: bytes) -> None:
    with _writing_to(path), whole_file(path) as file:
        if path.exists():
            shutil.copymode(path, file.name)
        file.write(data)


def new_file(path: Path, data: bytes) -> None:
    if os.path.lexists(path):
        raise Refused(f"{path} exists already. Choose another name, or remove it first.")
    replace_file(path, data)


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yields a folder to fill, which then takes the place of `path`. That may be an empty folder."""
    path = path.resolve()
    with scratch_beside(path) as scratch:
        if path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise Refused(f"{path} exists and is no empty folder. Choose another name, or remove it first.")
        scratch.mkdir()
        yield scratch
        if not path.exists():
            scratch.rename(path)
            return
        # The user's shell may stand in that folder. Labels go last, since they make it a split.
        for child in sorted(scratch.iterdir(), key=Path.is_file):
            shutil.move(child, path)


def move_in(scratch: Path, split_folder: Path) -> None:
    """All files, to the same places. One may be there already, from a command that was stopped here."""
    moves = {file: split_folder / file.relative_to(scratch) for file in scratch.rglob("*") if file.is_file()}
    for file, place in moves.items():
        if place.exists() and not filecmp.cmp(file, place, shallow=False):
            raise Refused(f"{place} is in the way, and belongs to no image of the split. Move it elsewhere.")
    for file, place in moves.items():
        place.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(file, place)


def place_in(folder: Path, name: str) -> Path:
    """Where an image's name leads. A labels file must not get anything written outside the folder."""
    if not name or "\0" in name or PureWindowsPath(name).anchor or ".." in PurePosixPath(name).parts:
        raise Refused(f"The image name {quoted(name)} leads out of the split's folder. Rename the image.")
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
