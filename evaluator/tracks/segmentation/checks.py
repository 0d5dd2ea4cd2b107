"""What a qualification report asks of the track: a second opinion, and fingerprints that reveal copies."""

import statistics

import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as coco

from evaluator.fingerprints import hash_rows
from evaluator.splits.split import Split
from evaluator.tracks.protocol import Mask
from evaluator.tracks.segmentation.labels import label_of
from evaluator.tracks.segmentation.masks import Masks, size_of
from evaluator.tracks.segmentation.tiles import changed_tiles, unpack_mask

_TILES_PER_HASH = 64
_MOST_HASHES = 16_384


def pycocotools_scores(split: Split, masks: Masks, chosen: Mask) -> dict[str, dict[str, float | None]]:
    areas: list[list[tuple[int, int, int]]] = [[] for _ in split.classes]
    for row in np.flatnonzero(chosen).tolist():
        size = size_of(split.images, row)
        planes = (unpack_mask(packed, *size) for packed in (label_of(split, row), masks.get(row, size)))
        for own, *pair in zip(areas, *planes, strict=True):
            # pycocotools goes down columns. A transposed mask has the same areas, and needs no reordering.
            runs = [coco.encode(np.asfortranarray(plane.T, np.uint8)) for plane in pair]
            regions = runs[0], coco.merge(runs, intersect=True), coco.merge(runs)
            labelled, both, either = (int(coco.area(region)) for region in regions)
            own.append((labelled, both, either))
    return {known.name: _scores(own) for known, own in zip(split.classes, areas, strict=True)}


def _scores(areas: list[tuple[int, int, int]]) -> dict[str, float | None]:
    if not any(labelled for labelled, _, _ in areas):
        return {"iou": None, "pooled_iou": None}
    return {
        "iou": statistics.fmean(both / either if either else 1 for _, both, either in areas),
        "pooled_iou": sum(both for _, both, _ in areas) / sum(either for _, _, either in areas),
    }


def fingerprint(masks: Masks) -> NDArray[np.uint64]:
    """A sample of the tiles along outlines. Two good models agree on the areas, but not on every edge."""
    sampled = [np.empty(0, np.uint64)]
    for row, size in masks.sizes.items():
        positions, stored = changed_tiles(masks.get(row, size), *size)
        hashes = hash_rows((np.full(len(stored), row), positions, stored))
        sampled.append(hashes[hashes < 2**64 // _TILES_PER_HASH])
    return np.unique(np.concatenate(sampled))[:_MOST_HASHES]
