"""The confusion matrix under many weightings at once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from evaluator.tracks.protocol import Rows, Weights


class Cells:
    """The images of each pair of a label and an answer."""

    def __init__(self, labels: NDArray[Any], answers: NDArray[Any], classes: int) -> None:
        self.labels, self._answers = labels, answers
        self._shape = classes, classes + 1
        cells = labels * (classes + 1) + answers % (classes + 1)
        order = cells.argsort(kind="stable")
        present, starts = np.unique(cells[order], return_index=True)
        self._rows = dict(zip(present.tolist(), np.split(order, starts[1:]), strict=True))

    def among(self, rows: Rows) -> "Cells":
        return Cells(self.labels[rows], self._answers[rows], self._shape[0])

    def matrix(self, weights: Weights) -> NDArray[np.float64]:
        """By label, answer and weighting. The last answer is none at all.

        Sums of whole numbers are exact in any order, so an image of weight 0 cannot change a digit.
        """
        sums = np.zeros((self._shape[0] * self._shape[1], weights.shape[1]))
        for cell, rows in self._rows.items():
            sums[cell] = weights.take(rows, axis=0).sum(axis=0)
        return sums.reshape(*self._shape, -1)
