"""From heatmaps and part affinity fields to skeletons, after OpenPose (Cao et al., 2017)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaluator.skeletons import Limb

Floats = NDArray[np.float32]
Rows = NDArray[np.intp]

_MOST_PEAKS = 20
"""Of one kind. No more skeletons count, and noise must not take long."""
_SAMPLES = np.linspace(0, 1, 7, dtype=np.float32)
_LEAST_AFFINITY = 0.05
_LEAST_AGREEING = 5
"""Of the samples along a limb."""
_SHORT_LIMB = 1.0
"""Cells. Two points that are closer than this have no direction to compare with the field."""
_LEAST_POINTS = 3
_FLOOR = 1e-4


class _Peaks(NamedTuple):
    """In the order of their kinds."""

    kinds: Rows
    places: Floats
    """x and y in cells, from the first cell's centre."""
    heights: Floats


class Grouping:
    def __init__(self, limbs: Sequence[Limb], min_peak: float) -> None:
        self._limbs, self._min_peak = np.array(limbs), max(min_peak, _FLOOR)

    def __call__(self, heatmaps: Floats, fields: Floats) -> tuple[Floats, Floats]:
        """Takes a map per keypoint, and an x and a y field per limb. Gives skeletons and their scores.

        A skeleton has each keypoint's x and y, as fractions of the maps, and its peak's height. One that was
        not found has the height 0, and lies in the middle of the others.
        """
        count, rows, columns = heatmaps.shape
        peaks = _peaks(heatmaps, self._min_peak)
        groups = _groups(peaks.kinds, self._links(peaks, fields, count))
        groups = [group for group in groups if len(group) >= min(_LEAST_POINTS, count)]
        values = np.column_stack([(peaks.places + 0.5) / (columns, rows), peaks.heights])
        skeletons = np.zeros((len(groups), count, 3), np.float32)
        for skeleton, group in zip(skeletons, groups, strict=True):
            found = values[group]
            skeleton[:, :2] = found[:, :2].sum(axis=0) / len(group)
            skeleton[peaks.kinds[group]] = found
        return skeletons, skeletons[..., 2].sum(axis=1) / count

    def _links(self, peaks: _Peaks, fields: Floats, count: int) -> list[list[int]]:
        """The two peaks of each likely limb, the likeliest first."""
        of_kind = peaks.kinds == np.arange(count)[:, None]
        limbs, starts = of_kind[self._limbs[:, 0]].nonzero()
        pairs, ends = of_kind[self._limbs[limbs, 1]].nonzero()
        limbs, starts = limbs[pairs], starts[pairs]
        origins = peaks.places[starts]
        bones = peaks.places[ends] - origins
        lengths = np.hypot(bones[:, 0], bones[:, 1])
        x, y = np.rint(origins.T[..., None] + bones.T[..., None] * _SAMPLES).astype(np.intp)
        x, y = x.clip(0, fields.shape[2] - 1), y.clip(0, fields.shape[1] - 1)
        channels, directions = 2 * limbs[:, None], bones / np.maximum(lengths, _FLOOR)[:, None]
        along = fields[channels, y, x] * directions[:, :1] + fields[channels + 1, y, x] * directions[:, 1:]
        agrees = (along > _LEAST_AFFINITY).sum(axis=1) >= _LEAST_AGREEING
        affinities = np.where(agrees, along.sum(axis=1) / len(_SAMPLES), _LEAST_AFFINITY)
        strengths = affinities * np.sqrt(peaks.heights[starts] * peaks.heights[ends])
        (likely,) = (agrees | (lengths < _SHORT_LIMB)).nonzero()
        likely = likely[np.argsort(-strengths[likely], kind="stable")]
        links: list[list[int]] = np.column_stack([starts, ends])[likely].tolist()
        return links


def _peaks(heatmaps: Floats, least: float) -> _Peaks:
    count, rows, columns = heatmaps.shape
    padded = np.zeros((count, rows + 2, columns + 2), np.float32)
    np.minimum(heatmaps, 1 / _FLOOR, out=padded[:, 1:-1, 1:-1])  # An infinity would have no top.
    flat, width = padded.ravel(), columns + 2
    (cells,) = (flat > least).nonzero()
    heights = flat[cells]
    before = np.array([[1], [width], [width - 1], [width + 1]])
    # Of two equal neighbours, the first is the peak.
    is_peak = ((heights > flat[cells - before]) & (heights >= flat[cells + before])).all(axis=0)
    cells, heights = cells[is_peak], heights[is_peak]
    kinds = cells // padded[0].size
    order = np.lexsort((-heights, kinds))
    order = order[np.arange(len(order)) - kinds.searchsorted(kinds) < _MOST_PEAKS]
    cells, heights, kinds = cells[order], heights[order], kinds[order]

    # The logarithm of a Gaussian is a parabola, whose top lies between the cells.
    places = np.stack([cells % width, cells // width % (rows + 2)]) - 1
    low, high = (np.log(np.maximum(flat[cells + sign * before[:2]], _FLOOR) / heights) for sign in (-1, 1))
    is_inner = (places > 0) & (places < [[columns - 1], [rows - 1]])
    offsets = is_inner * (high - low) / np.maximum(-2 * (low + high), _FLOOR)
    return _Peaks(kinds, (places + offsets).T.astype(np.float32), np.minimum(heights, 1))


def _groups(kinds: Rows, links: list[list[int]]) -> list[list[int]]:
    """Each link joins two groups of peaks, unless a skeleton would get two points of one kind."""
    group_of = list(range(len(kinds)))
    members = [[peak] for peak in group_of]
    held = [1 << kind for kind in kinds.tolist()]
    for start, end in links:
        first, second = group_of[start], group_of[end]
        if not held[first] & held[second]:
            held[first] |= held[second]
            for peak in members[second]:
                group_of[peak] = first
            members[first] += members[second]
            members[second] = []
    return members
