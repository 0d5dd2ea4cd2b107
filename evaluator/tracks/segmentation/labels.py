"""TORSO-21's segmentations/, packed once into a split's arrays."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from evaluator.errors import Refused
from evaluator.predictions.unpacking import folder_files
from evaluator.splits.cache import cached_split
from evaluator.splits.label_files import read_labels
from evaluator.splits.split import LocatedSplit, Split
from evaluator.splits.storage import pack
from evaluator.splits.torso import torso_images
from evaluator.text import printable, quoted
from evaluator.tracks.segmentation.masks import Masks, size_of
from evaluator.tracks.segmentation.png_sets import MaskFile, read_pngs
from evaluator.tracks.segmentation.tiles import Packed
from evaluator.tracks.segmentation.values import CLASSES


def read_segmentations(path: Path, track: str) -> LocatedSplit:
    listed = read_labels(path, track, lambda document: _without_labels(document, track))
    try:
        paths = _mask_paths(listed)
        content = pack(listed.split) + b"".join(hashlib.sha256(path.read_bytes()).digest() for path in paths)
        return replace(listed, split=cached_split(content, "masks", lambda: _read(listed.split, paths)))
    except OSError as error:
        raise Refused(f"{error.filename or path}: {error.strerror}. Mend that, and try again.") from None


def with_labels(split: Split, masks: Masks) -> Split:
    packed = [masks.get(row, size_of(split.images, row)) for row in range(len(split.images))]
    starts = np.cumsum([0, *map(len, packed)], dtype=np.int64)
    return replace(split, labels={"masks": np.concatenate(packed), "starts": starts})


def label_of(split: Split, row: int) -> Packed:
    starts = split.labels["starts"]
    return split.labels["masks"][starts.item(row) : starts.item(row + 1)]


def _without_labels(document: Any, track: str) -> Split:
    match document:
        case {"images": dict(images)}:
            return Split(track, torso_images(images), CLASSES, {})
    raise Refused("it has no `images` by name at the top. Give TORSO-21's annotations.yaml.")


def stem_of(name: str) -> str:
    return os.path.splitext(name)[0]  # noqa: PTH122 (pathlib would also respell the folders)


def find_masks(folder: Path, names: Sequence[str]) -> list[Path | None]:
    """Each image's mask in a split's segmentations/."""
    files = dict(folder_files(folder, str(folder))) if folder.is_dir() else {}
    folded = {relative.casefold(): path for relative, path in files.items()}

    def find(stem: str) -> Path | None:
        found = (files.get(one) or folded.get(one.casefold()) for one in (f"{stem}.png", f"{stem}_seg.PNG"))
        return next(filter(None, found), None)

    return [find(stem_of(name)) for name in names]


def _mask_paths(listed: LocatedSplit) -> list[Path]:
    folder = listed.labels_file.parent / "segmentations"
    if not folder.is_dir():
        raise Refused(
            f"{folder} is missing. It must hold a mask for each image, as STEM.png or STEM_seg.png."
        )
    names = listed.split.images.names
    paths: dict[Path, str] = {}
    missing = []
    for name, path in zip(names, find_masks(folder, names), strict=True):
        if path is None:
            missing.append(f"{stem_of(name)}.png")
        elif paths.setdefault(path, name) != name:
            raise Refused(
                f"{path} fits both {quoted(paths[path])} and {quoted(name)}. Rename one of the two."
            )
    if missing:
        raise Refused(
            f"{folder} lacks the masks of {len(missing):,} of the {len(names):,} images, such as "
            f"{quoted(missing[0])}. Add them, or take those images out of {listed.labels_file.name}."
        )
    return list(paths)


def _read(split: Split, paths: list[Path]) -> Split:
    files = [
        MaskFile(row, printable(str(path), 1000), path.stat().st_size, path.read_bytes)
        for row, path in enumerate(paths)
    ]
    return with_labels(split, read_pngs(files, split.images))
