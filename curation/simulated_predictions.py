"""What an imaginary detector might find in a split, made by spoiling its labels."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from evaluator.splits.object_labels import ObjectLabels
from evaluator.splits.split import Split
from evaluator.tracks import get_track

_LOOKALIKES = {
    "ball": ("X-Intersection", "robot"),
    "goalpost": ("robot",),
    "robot": ("goalpost",),
    "crossbar": ("goalpost",),
    "L-Intersection": ("T-Intersection",),
    "T-Intersection": ("L-Intersection", "X-Intersection"),
    "X-Intersection": ("T-Intersection",),
}
_SMALL = 0.04
"""An object is small below this share of the image's side."""


class _Hit(NamedTuple):
    image_row: int
    class_row: int
    box: NDArray[np.float64]
    score: float


def simulate(labels_file: Path, *, skill: float | Mapping[str, float], seed: int) -> list[dict[str, Any]]:
    """COCO results. `skill` runs from 0, which finds nothing, to 1, which returns the labels.

    Given by class name, it may leave out classes, which the detector then never reports.
    """
    split = get_track("detection").read_split(labels_file).split
    labels, rng = ObjectLabels(**split.labels), np.random.default_rng(seed)
    skills = _skills(split, skill)
    hits = [*_near_labels(rng, split, labels, skills), *_on_background(rng, split, labels, skills)]
    return [
        _result(split, hit)
        for hit in sorted(hits, key=lambda hit: (hit.image_row, -hit.score))
        if skills[hit.class_row] > 0
    ]


def _skills(split: Split, skill: float | Mapping[str, float]) -> list[float]:
    names = [known.name for known in split.classes]
    by_name = skill if isinstance(skill, Mapping) else dict.fromkeys(names, skill)
    if not (by_name.keys() <= set(names) and all(0 <= value <= 1 for value in by_name.values())):
        raise ValueError(f"Expected skills from 0 to 1 for some of {names}, not {skill}")
    return [by_name.get(name, 0) for name in names]


def _near_labels(rng: Generator, split: Split, labels: ObjectLabels, skills: list[float]) -> Iterator[_Hit]:
    lookalikes = [
        [row for row, other in enumerate(split.classes) if other.name in _LOOKALIKES.get(known.name, ())]
        for known in split.classes
    ]
    areas = split.images.widths * split.images.heights.astype(float)
    small = labels.boxes[:, 2:].prod(axis=1) < _SMALL**2 * areas[labels.image_rows]
    hardness = 1 + 1.0 * labels.concealed + 0.8 * labels.blurred + 1.0 * small
    for row in np.flatnonzero(~labels.crowd):
        image, kind, box = int(labels.image_rows[row]), int(labels.class_rows[row]), labels.boxes[row]
        doubt = 1 - skills[kind] ** hardness[row]
        if rng.random() < 0.6 * doubt:
            continue
        # As with a real detector, a well placed box tends to have a high score.
        unease = min(doubt * rng.gamma(4, 0.25), 1)
        score = (1 - 0.75 * unease) * rng.uniform(0.85, 1)
        if lookalikes[kind] and rng.random() < 0.2 * doubt:
            kind, score = int(rng.choice(lookalikes[kind])), score * 0.8
        yield _Hit(image, kind, _jittered(rng, box, 0.16 * unease**0.6), score)
        if rng.random() < 0.3 * doubt:
            yield _Hit(image, kind, _jittered(rng, box, 0.15), score * rng.uniform(0.3, 0.9))


def _jittered(rng: Generator, box: NDArray[np.float64], spread: float) -> NDArray[np.float64]:
    size = box[2:] * np.exp(rng.normal(0, spread, 2))
    return np.concatenate([box[:2] + box[2:] * rng.normal(0, spread, 2) - (size - box[2:]) / 2, size])


def _on_background(rng: Generator, split: Split, labels: ObjectLabels, skills: list[float]) -> Iterator[_Hit]:
    """Boxes of a class's usual sizes, anywhere in any image."""
    sides = np.column_stack([split.images.widths, split.images.heights])
    for kind, skill in enumerate(skills):
        rows = np.flatnonzero(labels.class_rows == kind)
        for model in rng.choice(rows, rng.poisson(1.5 * (1 - skill) * len(rows))):
            image = int(rng.integers(len(sides)))
            share = np.minimum(labels.boxes[model, 2:] / sides[labels.image_rows[model]], 1)
            box = np.concatenate([rng.uniform(0, 1 - share), share]) * np.tile(sides[image], 2)
            yield _Hit(image, kind, box, 0.02 + 0.9 * rng.beta(1, 4))


def _result(split: Split, hit: _Hit) -> dict[str, Any]:
    return {
        "image_id": int(split.images.ids[hit.image_row]),
        "category_id": split.classes[hit.class_row].id,
        "bbox": hit.box.round(2).tolist(),
        "score": round(float(hit.score), 4),
    }
