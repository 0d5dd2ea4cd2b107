"""Splits whose labels are the folders that their files lie in."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from evaluator.errors import Refused
from evaluator.predictions.unpacking import folder_files, is_litter
from evaluator.splits.image_entries import ImageEntry, tabulate_images
from evaluator.splits.split import Columns, ObjectClass, Split
from evaluator.text import printable

_TELLING_BYTES = 64 * 1024
"""Enough to tell an image from its mirror image. A mirrored set has every name twice."""


class Sample(NamedTuple):
    path: str
    """From the split's folder."""
    class_row: int
    size: tuple[int, int] = (0, 0)
    metadata: Mapping[str, str] | None = None


def class_folders(root: Path) -> list[Path]:
    try:
        return sorted(child for child in root.iterdir() if child.is_dir() and not is_litter(child.name))
    except OSError as error:
        raise Refused(f"{root}: {error.strerror}. Give the folder that holds a folder per class.") from None


def files_in(folder: Path, suffixes: Collection[str]) -> list[str]:
    """Those with one of the suffixes, at any depth, by their paths from the split's folder."""
    found = folder_files(folder, str(folder))
    paths = [f"{folder.name}/{path}" for path, file in found if file.suffix.lower() in suffixes]
    if odd := next((path for path in paths if not path.isprintable()), None):
        raise Refused(f"{printable(str(folder.parent / odd))}: its name is not plain Unicode. Rename it.")
    return paths


def stem_of(path: str) -> str:
    return path.rpartition("/")[2].rpartition(".")[0]


def folder_split(
    track: str,
    classes: Sequence[ObjectClass],
    samples: Sequence[Sample],
    *,
    names: Mapping[str, str],
    inputs: Columns,
    labels: Columns,
) -> Split:
    """`names` is by path. `inputs` and `labels` have a row for each sample."""
    entries = [ImageEntry(names[one.path], None, *one.size, one.metadata) for one in samples]
    images, rows = tabulate_images(entries)
    order = np.argsort(rows)
    images = replace(
        images,
        paths=tuple(samples[at].path for at in order.tolist()),
        inputs={name: column[order] for name, column in inputs.items()},
    )
    columns = {**labels, "classes": np.array([one.class_row for one in samples], np.int32)}
    ordered = {name: column[order] for name, column in columns.items()}
    return Split(track, images, tuple(classes), ordered)


def lasting_names(root: Path, paths: Sequence[str], suffix: str) -> dict[str, str]:
    """By path, a name that stays when a label is corrected by moving the file to another folder.

    It is the file's own and, where several files share that, a digest of the content too.
    """
    namesakes = defaultdict(list)
    for path in paths:
        namesakes[stem_of(path).casefold()].append(path)
    names = {}
    for group in namesakes.values():
        marks = [f" {_digest(root / path)}" if len(group) > 1 else "" for path in group]
        for place, (path, mark) in enumerate(zip(group, marks, strict=True)):
            copies = marks[:place].count(mark)
            names[path] = f"{stem_of(path)}{mark}{f'-{copies}' if copies else ''}{suffix}"
    return names


def read_file(path: Path, most: int = -1) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(most)
    except OSError as error:
        raise Refused(f"{path}: {error.strerror}. Make it readable, or remove it.") from None


def _digest(path: Path) -> str:
    return hashlib.sha256(read_file(path, _TELLING_BYTES)).hexdigest()[:8]
