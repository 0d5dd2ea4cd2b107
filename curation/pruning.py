"""Greedy pruning of near neighbours, as in section 2.3 of the TORSO-21 paper.

Matrix products in float32 only rule pairs out. Every decision rests on a distance summed in float64, so
rounding changes no selection. No list of neighbours is kept: a camera that stands still would fill it.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaluator.compiled import kernel

Singles = NDArray[np.float32]
Doubles = NDArray[np.float64]
Rows = NDArray[np.int64]

_BATCH = 512
_SLACK = 1e-4
"""Of two squared lengths: more than float32 can lose in a product over 300 dimensions."""
_NOBODY = -1
_PICKED = -1.0


class Pruning(NamedTuple):
    nearest: Rows
    """For each vector, the nearest one that was picked. Those picked name themselves."""
    distances: Doubles
    """To that one."""

    @property
    def is_picked(self) -> NDArray[np.bool_]:
        return np.asarray(self.nearest == np.arange(len(self.nearest)))


def prune(vectors: Singles, distance: float, order: Rows, given: int = 0) -> Pruning:
    """Goes through `order`, and picks each vector that has no earlier pick within `distance`.

    The first `given` vectors are picks from the start.
    """
    cover = _Cover(vectors, math.nextafter(distance * distance, math.inf))
    cover.pick_first(given)
    while len(order := order[cover.nearest[order] == _NOBODY]):
        cover.pick_among(order[:_BATCH], _pick_in_order)
    return cover.result()


def prune_to_count(
    vectors: Singles, count: int, first: int, kept_anyway: NDArray[np.bool_], given: int = 0
) -> Pruning:
    """Picks the vector farthest from all picks, until the picks and `kept_anyway` together are `count`.

    That is `prune` in another order, at the distance that is left in the end, so no distance is searched.
    It starts at `first` or, besides the count, at the first `given` vectors.
    """
    cover = _Cover(vectors, math.inf)
    cover.pick_first(given)
    missing = min(count, len(vectors) - given) - int(kept_anyway.sum())
    batch, floor = cover.farthest() if given else (np.array([first]), 0.0)
    while missing > 0:
        picks = cover.pick_among(batch, _pick_farthest, floor, kept_anyway, missing)
        missing -= int((~kept_anyway[picks]).sum())
        batch, floor = cover.farthest()
    return cover.result()


class _Cover:
    """Each vector's nearest pick so far. Vectors lie in cells, and a pick skips those out of its reach."""

    def __init__(self, vectors: Singles, reach_squared: float) -> None:
        self._vectors = vectors = np.ascontiguousarray(vectors, np.float32)
        self.squares = np.full(len(vectors), reach_squared)
        self.nearest = np.full(len(vectors), _NOBODY, np.int64)
        pivots = vectors[:: math.isqrt(len(vectors))]
        homes = np.concatenate(
            [
                _least_squares(vectors[start : start + 8 * _BATCH], pivots).argmin(1)
                for start in range(0, len(vectors), 8 * _BATCH)
            ]
        )
        self._by_cell = np.argsort(homes, kind="stable")
        inhabited, self._starts = np.unique(homes[self._by_cell], return_index=True)
        self._pivots = pivots[inhabited]
        self._rows = np.split(self._by_cell, self._starts[1:])
        self._offsets = [vectors[rows] - pivot for rows, pivot in zip(self._rows, self._pivots, strict=True)]
        self._lengths = [_least_lengths(offsets) for offsets in self._offsets]
        self._radii = np.sqrt([lengths.max() * (1 + 3 * _SLACK) for lengths in self._lengths])

    def pick_first(self, count: int) -> None:
        rows = np.arange(count)
        self.squares[rows], self.nearest[rows] = _PICKED, rows
        for start in range(0, count, _BATCH):
            self._spread(rows[start : start + _BATCH])

    def farthest(self) -> tuple[Rows, float]:
        """A batch of those farthest from all picks, and a square that no other vector exceeds."""
        batch = np.argpartition(-self.squares, min(_BATCH, len(self.squares)) - 1)[:_BATCH]
        return batch, max(float(self.squares[batch].min()), 0)

    def pick_among(self, batch: Rows, choose: Callable[..., Rows], *arguments: object) -> Rows:
        members = self._vectors[batch]
        bounds = _least_squares(members, members)
        picks = choose(self._vectors, self.squares, self.nearest, batch, bounds, *arguments)
        self._spread(picks)
        return picks

    def result(self) -> Pruning:
        return Pruning(self.nearest, np.sqrt(self.squares.clip(0)))

    def _spread(self, picks: Rows) -> None:
        picked = self._vectors[picks]
        farthest = np.maximum.reduceat(self.squares[self._by_cell], self._starts)
        reach = (self._radii + np.sqrt(farthest.clip(0))) ** 2
        is_near = _least_squares(self._pivots, picked) <= reach[:, None]
        for cell in np.flatnonzero(is_near.any(1)):
            offsets = picked[is_near[cell]] - self._pivots[cell]
            _offer_to_cell(
                self._vectors,
                self.squares,
                self.nearest,
                self._rows[cell],
                self._lengths[cell],
                picks[is_near[cell]],
                _least_lengths(offsets),
                self._offsets[cell] @ offsets.T,
            )


def _least_lengths(vectors: Singles) -> Singles:
    return np.asarray(np.einsum("ij,ij->i", vectors, vectors) * np.float32(1 - _SLACK))


def _least_squares(rows: Singles, columns: Singles) -> Singles:
    """Lower bounds of the squared distances."""
    centre = columns.mean(0)
    rows, columns = rows - centre, columns - centre
    bounds = rows @ (-2 * columns.T)
    bounds += _least_lengths(rows)[:, None]
    bounds += _least_lengths(columns)
    return np.asarray(bounds)


@kernel
def _offer(vectors: Singles, squares: Doubles, nearest: Rows, row: int, pick: int) -> None:
    square = 0.0
    for axis in range(vectors.shape[1]):
        square += float(np.float64(vectors[row, axis]) - np.float64(vectors[pick, axis])) ** 2
    if square < squares[row]:
        squares[row], nearest[row] = square, pick


@kernel
def _offer_to_cell(
    vectors: Singles,
    squares: Doubles,
    nearest: Rows,
    rows: Rows,
    lengths: Singles,
    picks: Rows,
    pick_lengths: Singles,
    products: Singles,
) -> None:
    for i in range(len(rows)):
        limit = squares[rows[i]] - lengths[i]
        for j in range(len(picks)):
            if pick_lengths[j] - 2 * products[i, j] < limit and squares[rows[i]] > 0:
                _offer(vectors, squares, nearest, rows[i], picks[j])
                limit = squares[rows[i]] - lengths[i]


@kernel
def _pick(vectors: Singles, squares: Doubles, nearest: Rows, batch: Rows, bounds: Singles, i: int) -> None:
    squares[batch[i]], nearest[batch[i]] = _PICKED, batch[i]
    for j in range(len(batch)):
        if max(bounds[i, j], 0) < squares[batch[j]]:
            _offer(vectors, squares, nearest, batch[j], batch[i])


@kernel
def _pick_in_order(vectors: Singles, squares: Doubles, nearest: Rows, batch: Rows, bounds: Singles) -> Rows:
    is_new = np.zeros(len(batch), np.bool_)
    for i in range(len(batch)):
        if nearest[batch[i]] == _NOBODY:
            is_new[i] = True
            _pick(vectors, squares, nearest, batch, bounds, i)
    return batch[is_new]


@kernel
def _pick_farthest(
    vectors: Singles,
    squares: Doubles,
    nearest: Rows,
    batch: Rows,
    bounds: Singles,
    floor: float,
    kept_anyway: NDArray[np.bool_],
    missing: int,
) -> Rows:
    """Ends below `floor`, where a vector outside the batch may be farther."""
    is_new = np.zeros(len(batch), np.bool_)
    while missing:
        i = int(np.argmax(squares[batch]))
        if squares[batch[i]] < floor:
            break
        is_new[i] = True
        missing -= 0 if kept_anyway[batch[i]] else 1
        _pick(vectors, squares, nearest, batch, bounds, i)
    return batch[is_new]
