"""A track's metrics for the chosen classes, beneath a first row with their mean."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from evaluator.score_intervals import Floats, evidence_of, known_mean
from evaluator.splits.selection import sampling_units
from evaluator.splits.split import Images
from evaluator.tracks.protocol import ALL_ROWS, Figures, Mask, Outcomes, Rows, Weights


class BoardFigures:
    def __init__(self, images: Images, outcomes: Outcomes, class_rows: Sequence[int]) -> None:
        self._outcomes, self._class_rows = outcomes, list(class_rows)
        self.units = sampling_units(images)

    def by_class(self, weights: Weights, rows: Rows) -> Figures:
        return self._outcomes.figures(weights, rows)[self._class_rows]

    def figures(self, mask: Mask, weights: Weights) -> Figures:
        """Images outside the mask are left out, since even at weight 0 they could change AP's last digit."""
        rows = np.flatnonzero(mask) if mask.any() and not mask.all() else ALL_ROWS
        return with_mean(self.by_class(weights[rows], rows))

    def evidence(self, rows: NDArray[np.int64]) -> Floats:
        """By class and metric."""
        return evidence_of(self._outcomes.stakes.take(rows, axis=0), self.units[rows])[self._class_rows]

    def label_counts(self, mask: Mask) -> NDArray[np.int64]:
        return self._outcomes.label_counts(mask)[self._class_rows]


def with_mean(by_class: Floats) -> Floats:
    return np.concatenate([known_mean(by_class, axis=0)[None], by_class])


def with_evidence_of_mean(evidence: Floats, by_class: Floats) -> Floats:
    """The classes that have a figure weigh alike in the mean, so the rarest ones limit what it is worth."""
    has_figure = ~np.isnan(by_class)
    of_mean = has_figure.sum(axis=0) / known_mean(np.where(has_figure, 1 / evidence, np.nan), axis=0)
    return np.concatenate([of_mean[None], evidence])
