"""COCO's greedy matching of predictions to labels at all ten thresholds, whatever measures their overlap."""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from evaluator.average_precision import average_precisions
from evaluator.compiled import kernel
from evaluator.tracks.protocol import Figures, Rows, Weights
from evaluator.weighted_sums import weighted_sums

OVERLAPS = np.linspace(0.5, 0.95, 10)
AT_50, AT_75 = 0, 5


class Objects(Protocol):
    @property
    def image_rows(self) -> NDArray[np.int32]: ...
    @property
    def class_rows(self) -> NDArray[np.int32]: ...


class ScoredObjects(Objects, Protocol):
    @property
    def scores(self) -> NDArray[np.float64]: ...


class Pairs(NamedTuple):
    """Some predictions, each with every label of its image and class. A prediction's pairs lie together."""

    starts: NDArray[np.int64]
    """Where each prediction's pairs begin, and where the last one's end."""
    prediction_rows: NDArray[np.int64]
    label_rows: NDArray[np.int64]


class Matches(NamedTuple):
    """A row per prediction. `hits` and `ignored` have a bit per threshold, the lowest for the first."""

    hits: NDArray[np.uint16]
    ignored: NDArray[np.uint16]
    """Neither right nor wrong, as in a crowd."""
    label_rows: NDArray[np.int32]
    """The label found at the first threshold, or -1."""

    @classmethod
    def none(cls, count: int) -> "Matches":
        return cls(np.zeros(count, np.uint16), np.zeros(count, np.uint16), np.full(count, -1, np.int32))


class Ranking(NamedTuple):
    """The predictions that count for AP, in the order of `best_first`, with their matches."""

    class_starts: NDArray[np.int64]
    detection_rows: NDArray[np.int64]
    image_rows: NDArray[np.int32]
    hits: NDArray[np.uint16]
    ignored: NDArray[np.uint16]
    label_rows: NDArray[np.int32]

    @classmethod
    def of(cls, predictions: Objects, order: NDArray[np.int64], matches: Matches, classes: int) -> "Ranking":
        class_starts = np.searchsorted(predictions.class_rows[order], np.arange(classes + 1, dtype=np.int32))
        return cls(class_starts, order, predictions.image_rows[order], *matches)

    def stretch(self, class_row: int) -> slice:
        return slice(*self.class_starts[class_row : class_row + 2])

    def average_precision(self, label_counts: NDArray[np.float64], weights: Weights, rows: Rows) -> Figures:
        """AP, AP50 and AP75. `label_counts` is by image and class, `weights` by each of `rows`."""
        places = np.full(len(label_counts), -1, np.int32)
        places[rows] = np.arange(len(weights))
        ranked = self.class_starts, self.image_rows, self.hits, self.ignored
        aps = average_precisions(*ranked, places, weighted_sums(label_counts[rows], weights), weights)
        return np.stack([aps.mean(axis=1), aps[:, AT_50], aps[:, AT_75]], axis=1)


def cell_starts(cells: NDArray[np.int64], count: int) -> NDArray[np.int64]:
    """Where each cell begins once `cells` is sorted, and where the last one ends."""
    return np.concatenate([[0], np.bincount(cells, minlength=count).cumsum()])


def cells_of(objects: Objects, classes: int) -> NDArray[np.int64]:
    """A number for each object's image and class."""
    return objects.image_rows.astype(np.int64) * classes + objects.class_rows


def best_first(predictions: ScoredObjects, cells: NDArray[np.int64], limit: int) -> NDArray[np.int64]:
    """The best `limit` of each cell: by class, then best first, ties by image and then as in the file."""
    order = _order(predictions)
    return order[: _keep_best(order, cells[order], np.zeros(cells.max(initial=0) + 1, np.int64), limit)]


def pairs_of(rows: NDArray[np.int64], cells: NDArray[np.int64], label_starts: NDArray[np.int64]) -> Pairs:
    firsts = label_starts[cells[rows]]
    counts = label_starts[cells[rows] + 1] - firsts
    starts = np.concatenate([[0], counts.cumsum()])
    return Pairs(starts, rows.repeat(counts), (firsts - starts[:-1]).repeat(counts) + np.arange(starts[-1]))


def match(
    pairs: Pairs,
    overlaps: NDArray[np.float64],
    crowd: NDArray[np.bool_],
    ignored: NDArray[np.bool_],
    thresholds: NDArray[np.float64] = OVERLAPS,
) -> Matches:
    """The predictions come best first, and a cell's `ignored` labels, crowds among them, after its others."""
    matches, taken = Matches.none(len(pairs.starts) - 1), np.zeros(len(crowd), np.uint16)
    _match(pairs.starts, pairs.label_rows, overlaps, crowd, ignored, thresholds, taken, *matches)
    return matches


def _order(predictions: ScoredObjects) -> NDArray[np.int64]:
    images = int(predictions.image_rows.max(initial=0)) + 1
    order = _stable_order(predictions.class_rows.astype(np.int64) * images + predictions.image_rows)
    for rows in np.split(order, np.bincount(predictions.class_rows).cumsum()[:-1]):
        negated = -predictions.scores[rows]
        # On what is nearly in order, a stable sort takes little more than one pass.
        rough = _stable_order(_rounded_ranks(negated))
        rows[:] = rows[rough[np.argsort(negated[rough], kind="stable")]]
    return order


def _stable_order(keys: NDArray[np.int64]) -> NDArray[np.int64]:
    """Uses up `keys`. With its position below each, a plain sort will do, which is many times faster."""
    bits = len(keys).bit_length()
    keys <<= bits
    keys |= np.arange(len(keys))
    keys.sort()
    keys &= (1 << bits) - 1
    return keys


def _rounded_ranks(values: NDArray[np.float64]) -> NDArray[np.int64]:
    """Integers of 32 bits in the order of the values. Equal values get the same, and so may close ones."""
    with np.errstate(over="ignore", under="ignore"):
        bits = values.astype(np.float32).view(np.int32).astype(np.int64)
    return np.where(bits < 0, -(bits & 0x7FFFFFFF), bits)


@kernel
def _keep_best(
    order: NDArray[np.int64], ranked_cells: NDArray[np.int64], counts: NDArray[np.int64], limit: int
) -> int:
    """Moves the predictions within the limit to the front, and returns how many they are."""
    kept = 0
    for position in range(len(order)):
        order[kept] = order[position]
        kept += counts[ranked_cells[position]] < limit
        counts[ranked_cells[position]] += 1
    return kept


@kernel
def _match(
    starts: NDArray[np.int64],
    pair_labels: NDArray[np.int64],
    overlaps: NDArray[np.float64],
    crowd: NDArray[np.bool_],
    is_ignored: NDArray[np.bool_],
    thresholds: NDArray[np.float64],
    taken: NDArray[np.uint16],
    hits: NDArray[np.uint16],
    ignored: NDArray[np.uint16],
    label_rows: NDArray[np.int32],
) -> None:
    """Each in turn takes the closest free label, the last of equals, or failing that an ignored one."""
    for position in range(len(hits)):
        for level, needed in enumerate(thresholds):
            best, bit, is_near = -1, 1 << level, False
            for pair in range(starts[position], starts[position + 1]):
                label = pair_labels[pair]
                if best >= 0 and is_ignored[label] and not is_ignored[best]:
                    break
                if overlaps[pair] >= needed:
                    is_near = True
                    if not taken[label] & bit:
                        needed, best = overlaps[pair], label
            if not is_near:  # Thresholds rise.
                break
            if best < 0:
                continue
            if not crowd[best]:
                taken[best] |= bit
            if is_ignored[best]:
                ignored[position] |= bit
            else:
                hits[position] |= bit
                if level == 0:
                    label_rows[position] = best
