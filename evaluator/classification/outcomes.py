"""Each image's label beside its answer, and every figure that follows from the two."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evaluator.classification import details
from evaluator.classification.answers import NO_ANSWER, Answers
from evaluator.classification.cells import Cells
from evaluator.scorecard import class_rows_of
from evaluator.scorecard_types import Details
from evaluator.splits.split import Split
from evaluator.tracks.protocol import ALL_ROWS, BLANK_CANVAS, Figures, Mask, Rows, Shape, Weights

Sketch = Callable[[Split, int], list[Shape]]
"""Draws an input that is no picture."""


class ClassificationOutcomes:
    def __init__(self, split: Split, answers: Answers, threshold: float, sketch: Sketch) -> None:
        """An answer counts if its probability is above the threshold."""
        self._split, self._sketch = split, sketch
        self._labels = split.labels["classes"]
        self._answers = np.full(len(self._labels), NO_ANSWER)
        self._probabilities = np.zeros(len(self._labels))
        is_valid = answers.probabilities > threshold
        self._answers[answers.image_rows] = np.where(is_valid, answers.class_rows, NO_ANSWER)
        self._probabilities[answers.image_rows] = answers.probabilities
        self._cells = Cells(self._labels, self._answers, len(split.classes))

    def figures(self, weights: Weights, rows: Rows = ALL_ROWS) -> Figures:
        cells = self._cells if rows is ALL_ROWS else self._cells.among(rows)
        matrix = cells.matrix(weights)
        right, labelled, answered = matrix.diagonal().T, matrix.sum(axis=1), matrix.sum(axis=0)[:NO_ANSWER]
        labelled[labelled == 0] = np.nan
        precision = np.where(np.isnan(labelled), np.nan, right / np.maximum(answered, 1))
        return np.stack([precision, right / labelled, 2 * right / (labelled + answered)], axis=1)

    @cached_property
    def stakes(self) -> NDArray[np.float64]:
        classes = np.arange(len(self._split.classes))
        answered, labelled = self._answers[:, None] == classes, self._labels[:, None] == classes
        return np.stack([answered, labelled, answered | labelled], axis=-1, dtype=float)

    def label_counts(self, mask: Mask) -> NDArray[np.int64]:
        return np.bincount(self._labels[mask], minlength=len(self._split.classes))

    def details(self, mask: Mask, classes: Sequence[str], *, hidden: bool) -> Details:
        return details.describe(self._split, self._cells, mask, classes, hidden=hidden)

    def mistakes(self, classes: Sequence[str]) -> NDArray[np.float64]:
        """A wrong answer is worse than none, and the surer the worse."""
        rows = class_rows_of(self._split, classes)
        concerned = np.isin(self._labels, rows) | np.isin(self._answers, rows)
        sureness = self._probabilities.argsort(kind="stable").argsort() / len(self._labels)
        badness = np.where(self._answers == NO_ANSWER, 1, 2 + sureness)
        return np.where(concerned & (self._answers != self._labels), badness, 0.0)

    def shapes(self, row: int, classes: Sequence[str]) -> list[Shape]:
        """Both are about the whole image, so they frame it."""
        images, names = self._split.images, [known.name for known in self._split.classes]
        width, height = (images.widths[row], images.heights[row]) if images.has_picture(row) else BLANK_CANVAS

        def frame(inset: float) -> list[tuple[Any, Any]]:
            margin = float(inset * width)
            return [(margin, margin), (float(width) - margin, float(height) - margin)]

        label, answer = self._labels[row], self._answers[row]
        is_right = bool(label == answer)
        shapes = self._sketch(self._split, row)
        shown = Shape("box", frame(0.005), names[label], "label", "found" if is_right else "missed", is_right)
        shapes.append(shown._replace(repeats=not is_right and bool(answer != NO_ANSWER)))
        if answer != NO_ANSWER:
            outcome = "right" if is_right else f"wrong, the label is {names[label]}"
            probability = float(self._probabilities[row])
            shapes.append(
                Shape("box", frame(0.015), names[answer], "prediction", outcome, is_right, probability)
            )
        return shapes
