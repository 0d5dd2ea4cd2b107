"""The segmentation track's table of outcomes: three counts of pixels for each image and class."""

import base64
from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from evaluator.scorecard import class_rows_of
from evaluator.scorecard_types import Details
from evaluator.splits.split import Split
from evaluator.tracks.protocol import ALL_ROWS, Figures, Mask, Rows, Shape, Weights
from evaluator.tracks.segmentation.details import GRID, details
from evaluator.tracks.segmentation.labels import label_of
from evaluator.tracks.segmentation.masks import Masks, size_of
from evaluator.tracks.segmentation.tiles import Counts, count_pixels, grid_of, unpack_mask
from evaluator.weighted_sums import ratio, weighted_sums

_CELLS = GRID[0] * GRID[1]
_ROWS_AT_A_TIME = 64


class SegmentationOutcomes:
    def __init__(self, split: Split, masks: Masks) -> None:
        self._split, self._masks = split, masks
        self._counts = np.zeros((len(split.images), len(split.classes), 3), np.int64)
        """Labelled pixels, predicted ones, and those in both."""
        for row, counts in enumerate(self._counts):
            self._count(row, (1, 1), counts)
        labelled, predicted, both = np.moveaxis(self._counts, 2, 0)
        either = labelled + predicted - both
        self._ious = np.nan_to_num(ratio(both, either), nan=1)
        self._terms = np.stack([self._ious, both, either, labelled], axis=1)

    def figures(self, weights: Weights, rows: Rows = ALL_ROWS) -> Figures:
        ious, both, either, labelled = weighted_sums(self._terms[rows], weights)
        figures = np.stack([ratio(ious, weights.sum(axis=0, dtype=float)), ratio(both, either)], axis=1)
        return np.where(labelled[:, None] > 0, figures, np.nan)

    @cached_property
    def stakes(self) -> NDArray[np.float64]:
        either = self._terms[:, 2]
        return np.stack([np.ones_like(either), either], axis=-1)

    def label_counts(self, mask: Mask) -> NDArray[np.int64]:
        """The images that show each class."""
        counts: NDArray[np.int64] = (self._counts[mask, :, 0] > 0).sum(axis=0)
        return counts

    def details(self, mask: Mask, classes: Sequence[str], *, hidden: bool) -> Details:
        """Counts again, cell by cell: to keep each image's cells would take memory for each image."""
        rows = np.flatnonzero(mask).tolist()
        cells = np.zeros((len(self._split.classes) * _CELLS, 3), np.int64)
        showing = np.zeros(len(cells), np.int64)
        for start in range(0, len(rows), _ROWS_AT_A_TIME):
            block = rows[start : start + _ROWS_AT_A_TIME]
            counts = np.zeros((len(block), *cells.shape), np.int64)
            for row, own in zip(block, counts, strict=True):
                self._count(row, GRID, own)
            cells += counts.sum(axis=0)
            showing += np.count_nonzero(counts[..., 0], axis=0)
        by_class = cells.reshape(-1, _CELLS, 3), showing.reshape(-1, _CELLS)
        return details(
            self._split.images,
            mask,
            self._counts,
            *by_class,
            class_rows_of(self._split, classes),
            hidden=hidden,
        )

    def mistakes(self, classes: Sequence[str]) -> NDArray[np.float64]:
        """What the image's IoUs lack."""
        lacking: NDArray[np.float64] = (1 - self._ious[:, class_rows_of(self._split, classes)]).sum(axis=1)
        return lacking

    def shapes(self, row: int, classes: Sequence[str]) -> list[Shape]:
        """For each class, the pixels that were found, missed and wrongly marked."""
        size = size_of(self._split.images, row)
        labels = unpack_mask(label_of(self._split, row), *size)
        predictions = unpack_mask(self._masks.get(row, size), *size)
        shapes = []
        for class_row in class_rows_of(self._split, classes):
            label, predicted = labels[class_row], predictions[class_row]
            blank = Shape("mask", (), self._split.classes[class_row].name, "prediction", "", False)
            for pixels, shape in (
                (label & predicted, blank._replace(outcome="found", correct=True)),
                (label & ~predicted, blank._replace(outcome="missed", source="label")),
                (predicted & ~label, blank._replace(outcome="wrongly marked")),
            ):
                if pixels.any():
                    shapes.append(_with_pixels(shape, pixels))
        return shapes

    def _count(self, row: int, grid: tuple[int, int], counts: Counts) -> None:
        size = size_of(self._split.images, row)
        count_pixels(label_of(self._split, row), self._masks.get(row, size), *grid_of(*size, *grid), counts)


def _with_pixels(shape: Shape, pixels: NDArray[np.bool_]) -> Shape:
    plane = pixels.astype(np.uint8)
    left, top, width, height = cv2.boundingRect(plane)
    png = cv2.imencode(".png", plane[top : top + height, left : left + width], (cv2.IMWRITE_PNG_BILEVEL, 1))[
        1
    ]
    count = int(np.count_nonzero(plane))
    return shape._replace(
        points=[(left, top), (left + width, top + height)],
        outcome=f"{count:,} pixel{'s' * (count != 1)} {shape.outcome}",
        stencil=base64.b64encode(png.tobytes()).decode(),
    )
