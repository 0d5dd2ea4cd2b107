"""A folder on which Ultralytics and darknet train as it is."""

import os
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from curation.saving import place_in
from curation.yaml_writing import as_yaml
from evaluator.errors import Refused
from evaluator.splits.object_labels import ObjectLabels
from evaluator.splits.selection import sampling_units
from evaluator.splits.split import Images, LocatedSplit, Split
from evaluator.text import quoted

_HELD_OUT = 10
"""One in so many goes to validation."""
_SMALLEST = 1e-9
"""darknet drops a label whose centre or size is 0."""


def write_yolo(located: LocatedSplit, folder: Path, destination: Path) -> None:
    """The trainers need absolute paths, and `folder` will be at `destination`."""
    split = located.split
    listed: dict[str, list[str]] = {"train": [], "val": []}
    for name, stem, part, text, file in zip(
        split.images.names,
        _stems(split.images),
        _parts(split.images),
        _texts(split),
        located.image_files(),
        strict=True,
    ):
        place_in(folder / "labels" / part, f"{stem}.txt").write_text(text)
        if file:
            shutil.copyfile(file, place_in(folder / "images" / part, name))
            # darknet looks beside the image.
            place_in(folder / "images" / part, f"{stem}.txt").write_text(text)
            listed[part].append(f"{destination / 'images' / part / name}\n")
    names = [known.name for known in split.classes]
    parts = {"train": "train", "val": "val" if len(split.images) > 1 else "train"}
    data = {"path": str(destination)} | {key: f"images/{part}" for key, part in parts.items()}
    (folder / "data.yaml").write_bytes(as_yaml(data | {"names": dict(enumerate(names))}))
    if any(listed.values()):
        _write_darknet(
            folder / "darknet", destination / "darknet", names, [listed[p] for p in parts.values()]
        )


def _write_darknet(folder: Path, destination: Path, names: list[str], lists: list[list[str]]) -> None:
    (folder / "backup").mkdir(parents=True)
    places = {"train": "train.txt", "valid": "val.txt", "names": "obj.names", "backup": "backup"}
    settings = [f"classes = {len(names)}\n", *(f"{key} = {destination / at}\n" for key, at in places.items())]
    files = {"train.txt": lists[0], "val.txt": lists[1], "obj.names": [f"{name}\n" for name in names]}
    for name, lines in (files | {"obj.data": settings}).items():
        (folder / name).write_bytes(os.fsencode("".join(lines)))


def _stems(images: Images) -> list[str]:
    stems = [os.path.splitext(name)[0] for name in images.names]  # noqa: PTH122 (it keeps the folders)
    stem, count = Counter(map(str.casefold, stems)).most_common(1)[0]
    if count > 1:
        raise Refused(f"{count} images would share the text file {quoted(stem + '.txt')}. Rename them.")
    return stems


def _parts(images: Images) -> list[str]:
    """Whole recordings where there are enough of them, as for a hidden split's parts."""
    units = sampling_units(images)
    order = np.random.default_rng(0).permutation(units.max() + 1)
    return ["val" if rank % _HELD_OUT == 1 else "train" for rank in order[units].tolist()]


def _texts(split: Split) -> list[str]:
    labels, images = ObjectLabels(**split.labels), split.images
    sizes = np.column_stack([images.widths, images.heights] * 2)[labels.image_rows]
    texts = [""] * len(images)
    boxes = _centred(labels.boxes / sizes).tolist()
    for row, class_row, box in zip(
        labels.image_rows.tolist(), labels.class_rows.tolist(), boxes, strict=True
    ):
        texts[row] += "{} {:.9f} {:.9f} {:.9f} {:.9f}\n".format(class_row, *box)
    return texts


def _centred(boxes: NDArray[np.float64]) -> NDArray[np.float64]:
    """A box may pass the border, as in scoring. It is cut only where trainers would refuse it."""
    starts, ends = boxes[:, :2], boxes[:, :2] + boxes[:, 2:]
    is_refused = (np.abs(starts + ends - 1) > 1 + _SMALLEST) | (ends - starts > 1)
    starts, ends = (np.where(is_refused, side.clip(0, 1), side) for side in (starts, ends))
    return np.hstack([(starts + ends) / 2, ends - starts]).clip(_SMALLEST, 1)
