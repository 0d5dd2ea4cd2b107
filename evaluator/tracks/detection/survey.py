"""How many labels each image has, and which places their shapes cover."""

import numpy as np
from numpy.typing import NDArray

from evaluator.splits.object_labels import ObjectLabels
from evaluator.splits.split import Split
from evaluator.splits.torso_classes import geometry_of
from evaluator.tracks.protocol import Mask, Survey

Floats = NDArray[np.float64]


def survey(split: Split, mask: Mask, grid: tuple[int, int]) -> Survey:
    """A cell is covered where its centre is, by the shapes of the pixel IoU. Crowds are no labels."""
    labels, images = ObjectLabels(**split.labels), split.images
    counts = np.zeros((len(images), len(split.classes)), np.int64)
    density = np.zeros((len(split.classes), grid[1], grid[0]))
    cells_per_pixel = np.divide(grid, np.column_stack([images.widths, images.heights]))
    for class_row, known in enumerate(split.classes):
        own = np.flatnonzero((labels.class_rows == class_row) & mask[labels.image_rows] & ~labels.crowd)
        counts[:, class_row] = np.bincount(labels.image_rows[own], minlength=len(images))
        corners = _corners(labels, own) * cells_per_pixel[labels.image_rows[own], None]
        spans_of = _ellipse_spans if geometry_of(known.name) == "ellipse" else _polygon_spans
        tops, bottoms = corners[..., 1].min(axis=1), corners[..., 1].max(axis=1)
        for row, y in enumerate(np.arange(grid[1]) + 0.5):
            density[class_row, row] = _covered(spans_of(corners[(tops <= y) & (y < bottoms)], y), grid[0])
    return Survey(counts[mask], density / max(int(mask.sum()), 1))


def _corners(labels: ObjectLabels, rows: NDArray[np.intp]) -> Floats:
    boxes, polygon_rows = labels.boxes[rows], labels.polygon_rows[rows]
    corners: Floats = boxes[:, None, :2] + boxes[:, None, 2:] * [(0, 0), (1, 0), (1, 1), (0, 1)]
    corners[polygon_rows >= 0] = labels.polygons[polygon_rows[polygon_rows >= 0]]
    return corners


def _ellipse_spans(corners: Floats, y: float) -> Floats:
    centres, radii = corners.mean(axis=1), np.ptp(corners, axis=1) / 2
    reach = radii[:, 0] * np.sqrt(np.maximum(1 - ((y - centres[:, 1]) / radii[:, 1]) ** 2, 0))
    return np.column_stack([centres[:, 0] - reach, centres[:, 0] + reach])


def _polygon_spans(corners: Floats, y: float) -> Floats:
    """Between the first and the second side that the row crosses, and between the third and the fourth."""
    (x1, y1), (x2, y2) = corners.T, np.roll(corners, 1, axis=1).T
    crosses = (y1 <= y) != (y2 <= y)
    crossings = np.where(crosses, x1 + (y - y1) * (x2 - x1) / np.where(crosses, y2 - y1, 1), np.inf)
    return np.sort(crossings.T).reshape(-1, 2)


def _covered(spans: Floats, width: int) -> NDArray[np.int64]:
    starts, ends = np.ceil(spans - 0.5).clip(0, width).astype(int).T
    return (np.bincount(starts, minlength=width + 1) - np.bincount(ends, minlength=width + 1)).cumsum()[:-1]
