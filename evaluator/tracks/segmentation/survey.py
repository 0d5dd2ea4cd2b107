"""Which images show the field and lines, and where."""

import numpy as np

from evaluator.splits.split import Split
from evaluator.tracks.protocol import Mask, Survey
from evaluator.tracks.segmentation.labels import label_of
from evaluator.tracks.segmentation.masks import size_of
from evaluator.tracks.segmentation.tiles import unpack_mask


def survey(split: Split, mask: Mask, grid: tuple[int, int]) -> Survey:
    """An image has one label of each class that it shows. A cell is covered where its centre is."""
    rows = np.flatnonzero(mask).tolist()
    counts = np.zeros((len(rows), len(split.classes)), np.int64)
    density = np.zeros((len(split.classes), grid[1], grid[0]))
    for position, row in enumerate(rows):
        size = size_of(split.images, row)
        planes = unpack_mask(label_of(split, row), *size)
        across, down = (
            (2 * np.arange(cells) + 1) * side // (2 * cells) for cells, side in zip(grid, size, strict=True)
        )
        counts[position] = [plane.any() for plane in planes]
        density += planes[:, down][:, :, across]
    return Survey(counts, density / max(len(rows), 1))
