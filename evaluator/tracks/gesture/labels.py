"""Gesture folders: `<class>/<frame time> <distance in mm> <log name>.png`."""

import re
from pathlib import Path

import numpy as np

from evaluator.classification.folders import (
    Sample,
    class_folders,
    files_in,
    folder_split,
    lasting_names,
    stem_of,
)
from evaluator.errors import Refused
from evaluator.none_class import NONE, with_plain_none
from evaluator.predictions.image_names import IMAGE_SUFFIXES
from evaluator.splits.split import LocatedSplit, ObjectClass
from evaluator.text import did_you_mean

TASK_FOLDERS = {"kick": ("left", "right", "none_kick"), "ready": ("ready", "none_ready")}
"""In the order of the outputs of B-Human's networks."""

_FOLDERS = [folder for folders in TASK_FOLDERS.values() for folder in folders]
_FILE_NAME = re.compile(r"\s*\d+(?:\.\d+)?\s+(\d{1,6}(?:\.\d+)?)(?:\s+(.*))?")
_FARTHEST = 30_000
_BAND_MM, _LAST_BAND = 1500, 5


class _Gestures(LocatedSplit):
    def image_files(self) -> list[Path | None]:
        """Scoring needs only their headers. Whoever needs their pixels learns of damage here."""
        for path in self.split.images.paths:
            _size(self.labels_file / path, verify=True)
        return super().image_files()


def classes_of(task: str) -> list[str]:
    return [with_plain_none(folder) for folder in TASK_FOLDERS[task]]


def tasks_in(root: Path) -> dict[str, list[str]]:
    return {task: classes_of(task) for task in _tasks_of(_gesture_files(root))}


def read_gestures(root: Path, task: str, track: str) -> LocatedSplit:
    files = _gesture_files(root)
    samples, distances = [], []
    for class_row, folder in enumerate(TASK_FOLDERS[task]):
        for path in files.get(folder, ()):
            distance, log = _distance_and_log(root, path)
            metadata = {"distance": _band(distance), "recording": log}
            samples.append(Sample(path, class_row, _size(root / path), metadata))
            distances.append(distance)
    # Within this task alone: adding the other one must not rename images that teams have answered.
    names = lasting_names(root, [sample.path for sample in samples], ".png")
    classes = [ObjectClass(row, name) for row, name in enumerate(classes_of(task))]
    inputs = {"distance": np.array(distances, np.int32)}
    return _Gestures(folder_split(track, classes, samples, names=names, inputs=inputs, labels={}), root)


def _tasks_of(files: dict[str, list[str]]) -> list[str]:
    return [task for task, folders in TASK_FOLDERS.items() if files.keys() & folders]


def _gesture_files(root: Path) -> dict[str, list[str]]:
    """By the proper name of their folder. Images in any other folder would go unscored, and are refused."""
    files: dict[str, list[str]] = {}
    for folder in class_folders(root):
        if paths := files_in(folder, IMAGE_SUFFIXES):
            files.setdefault(re.sub(r"[\s-]", "_", folder.name.casefold()), []).extend(paths)
    tasks = _tasks_of(files)
    if NONE in files and len(tasks) == 1:
        files.setdefault(TASK_FOLDERS[tasks[0]][-1], []).extend(files.pop(NONE))
    layout = "The folders are left, right and none_kick, or ready and none_ready."
    if not tasks:
        raise Refused(f"{root} holds no folders of gestures. {layout}")
    for name in sorted(files.keys() - _FOLDERS):
        folder = root / files[name][0].partition("/")[0]
        raise Refused(
            f"{folder} is no class.{did_you_mean(name, _FOLDERS)} {layout} Rename it, or move it out."
        )
    return files


def _distance_and_log(root: Path, path: str) -> tuple[int, str]:
    found = _FILE_NAME.fullmatch(stem_of(path))
    if not found or not 1 <= float(found[1]) <= _FARTHEST:
        raise Refused(
            f"{root / path}: the name gives no distance from 1 to {_FARTHEST:,} mm. Name each image "
            "`<frame time> <distance in mm> <log name>.png`, such as `81533 4250 final.png`."
        )
    return round(float(found[1])), found[2] or ""


def _band(distance: int) -> str:
    band = distance // _BAND_MM
    if band >= _LAST_BAND:
        return f"{_LAST_BAND * _BAND_MM / 1000:g} m and more"
    return f"{band * _BAND_MM / 1000:g} to {(band + 1) * _BAND_MM / 1000:g} m"


def _size(file: Path, *, verify: bool = False) -> tuple[int, int]:
    from PIL import Image  # Slow to import, and a server that only scores never needs it.

    try:
        with Image.open(file) as image:
            if verify:
                image.verify()
            return image.size
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        raise Refused(f"{file} cannot be read as an image. Replace it, or remove it.") from None
