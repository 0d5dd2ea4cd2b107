"""Clip folders: `<class>/<any name>.json` or `.npy`."""

import hashlib
import io
import math
from pathlib import Path
from tokenize import TokenError
from typing import Any

import msgspec
import numpy as np
from numpy.lib.format import read_array
from numpy.typing import NDArray

from evaluator.classification.folders import (
    Sample,
    class_folders,
    files_in,
    folder_split,
    lasting_names,
    read_file,
)
from evaluator.errors import Refused
from evaluator.none_class import NONE
from evaluator.python_json import load_json
from evaluator.skeletons import NAO_KEYPOINTS
from evaluator.splits.cache import cached_split
from evaluator.splits.label_files import as_record
from evaluator.splits.split import LocatedSplit, ObjectClass, Split
from evaluator.text import decode_text, folded_class, printable
from evaluator.tracks.action.skeletons import POINTS, as_clip

CLIP_SUFFIXES = {".json", ".npy"}
_POINT_COUNTS = (len(POINTS), len(NAO_KEYPOINTS))
_MOST_CLASSES = 100
_LARGEST = 1e6
_FORM = "A clip is a list of skeletons, each 14 or 18 points of x, y and score."
_DAMAGE = (ValueError, TypeError, OverflowError, RecursionError, MemoryError, SyntaxError, TokenError)
"""The header of a .npy file is parsed as Python, and may claim any size."""


def read_clips(root: Path, track: str) -> LocatedSplit:
    files = {
        folder.name: paths for folder in class_folders(root) if (paths := files_in(folder, CLIP_SUFFIXES))
    }
    if not 2 <= len(files) <= _MOST_CLASSES:
        raise Refused(
            f"{root} has clips in {len(files)} of its folders. Give the folder that holds a folder for each "
            f"of 2 to {_MOST_CLASSES} classes, with a .json or .npy file for each clip."
        )
    if len(set(map(folded_class, files))) < len(files):
        raise Refused(f"{root}: two of its folders differ only in case or separators. Join or rename them.")
    contents = [
        (path, hashlib.sha256(read_file(root / path)).digest()) for paths in files.values() for path in paths
    ]
    split = cached_split(msgspec.msgpack.encode(contents), track, lambda: _parse(root, track, files))
    return LocatedSplit(split, root)


def _parse(root: Path, track: str, files: dict[str, list[str]]) -> Split:
    folders = sorted(files, key=str.casefold)
    samples, clips = [], []
    for class_row, folder in enumerate(folders):
        for path in files[folder]:
            skeletons, metadata = _read_clip(root / path)
            samples.append(Sample(path, class_row, metadata=metadata))
            clips.append(as_clip(skeletons))
    classes = [
        ObjectClass(row, NONE if name.casefold() == NONE else name) for row, name in enumerate(folders)
    ]
    names = lasting_names(root, [sample.path for sample in samples], ".json")
    labels = {"skeletons": np.stack(clips)}
    return folder_split(track, classes, samples, names=names, inputs={}, labels=labels)


def _read_clip(file: Path) -> tuple[NDArray[np.float64], dict[str, Any]]:
    data, metadata = read_file(file), {}
    try:
        if file.suffix.lower() == ".npy":
            array = read_array(io.BytesIO(data), allow_pickle=False)
            skeletons = array.astype(np.float64, casting="same_kind")
        else:
            document = load_json(decode_text(data, str(file)))
            if isinstance(document, dict):
                metadata = as_record(document.get("metadata") or {}, dict[str, Any], f"{file}, metadata")
                document = document.get("skeletons")
            skeletons = _as_array(document)
    except _DAMAGE as error:
        raise Refused(f"{file} cannot be read ({printable(str(error), 120)}). {_FORM}") from None
    shape = skeletons.shape
    if shape[1:] not in [form for count in _POINT_COUNTS for form in ((count, 3), (count * 3,))]:
        raise Refused(f"{file} holds an array of the shape {shape}. {_FORM}")
    if (np.abs(skeletons) > _LARGEST).any():
        raise Refused(f"{file} holds a number beyond {_LARGEST:,.0f}. Give a missing point the score 0.")
    return skeletons.reshape(shape[0], math.prod(shape[1:]) // 3, 3), metadata


def _as_array(skeletons: Any) -> NDArray[np.float64]:
    """A frame in which nothing was found may be null or empty, and a missing point null."""
    if not isinstance(skeletons, list):
        raise ValueError("it has no list of `skeletons`")
    found = [skeleton for skeleton in skeletons if skeleton]
    if not found:
        return np.empty((0, len(POINTS), 3))
    try:
        return np.array(found, np.float64)
    except ValueError:
        return np.array([[point or [0, 0, 0] for point in skeleton] for skeleton in found], np.float64)
