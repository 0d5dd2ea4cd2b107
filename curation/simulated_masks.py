"""What an imaginary segmenter might answer, made by spoiling a split's masks."""

import io
import zipfile
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from evaluator.tracks import get_track
from evaluator.tracks.segmentation.labels import label_of
from evaluator.tracks.segmentation.masks import size_of
from evaluator.tracks.segmentation.tiles import unpack_values
from evaluator.tracks.segmentation.values import BACKGROUND, FIELD, LINES, LabelMap

_BLOTS = 20
_SHIFT = 0.012
"""Both at no skill: how many blots an image gets, and how far it slips as a share of its width."""


def simulate_masks(labels: Path, *, skill: float, seed: int) -> bytes:
    """A zip of PNG files in YOEO's values. At a `skill` of 1 they are the labels, and at 0 far from them."""
    split = get_track("segmentation").read_split(labels).split
    rng, file = np.random.default_rng(seed), io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for row, name in enumerate(split.images.names):
            values = _spoiled(
                unpack_values(label_of(split, row), *size_of(split.images, row)), 1 - skill, rng
            )
            png = cv2.imencode(".png", values)[1].tobytes()
            archive.writestr(zipfile.ZipInfo(f"{Path(name).stem}.png"), png)
    return file.getvalue()


def _spoiled(values: LabelMap, flaw: float, rng: Generator) -> LabelMap:
    height, width = values.shape
    slip = np.column_stack([np.eye(2), rng.normal(0, flaw * _SHIFT * width, 2)])
    moved = cv2.warpAffine(
        values, slip, (width, height), flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE
    )
    for value in rng.choice(
        [BACKGROUND, LINES, FIELD], rng.poisson(flaw * _BLOTS), p=[0.3, 0.2, 0.5]
    ).tolist():
        axes = rng.uniform(0.02, 0.2, 2) * (width, height / 12 if value == LINES else height)
        blot = rng.uniform(0, (width, height)).tolist(), axes.tolist(), rng.uniform(0, 180)
        cv2.ellipse(moved, blot, (value,), cv2.FILLED)
    return np.asarray(moved, np.uint8)
