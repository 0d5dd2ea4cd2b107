"""The confusion matrix, the false alarms on `none`, and a hint where classes seem mixed up."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from evaluator.classification.answers import NO_ANSWER
from evaluator.classification.cells import Cells
from evaluator.disclosure import MIN_GROUP
from evaluator.none_class import NONE
from evaluator.resampling import basic_intervals, resample
from evaluator.scorecard import as_weights, class_rows_of, named_intervals, named_scores
from evaluator.scorecard_types import Column, Details, Table
from evaluator.splits.split import Split
from evaluator.tracks.protocol import Mask, Weights

UNANSWERED = "(no answer)"
_LEAST_FOR_A_HINT = 5


def describe(split: Split, cells: Cells, mask: Mask, classes: Sequence[str], *, hidden: bool) -> Details:
    names, matrix = [known.name for known in split.classes], cells.matrix(as_weights(mask))[..., 0]
    is_withheld = matrix.sum(axis=1) < (MIN_GROUP if hidden else 0)
    matrix[is_withheld] = np.nan
    rows = class_rows_of(split, classes)
    tables = {"confusion": _confusion(names, rows, matrix)}
    if NONE in names:
        none = names.index(NONE)
        tables["false_alarms"] = _false_alarms(split, cells, none, mask & ~is_withheld[none])
    return Details(tables=tables, curves={}, hints=_hints(names, matrix[:, :-1]))


def _confusion(names: list[str], rows: list[int], matrix: NDArray[np.float64]) -> Table:
    columns = [
        Column(key=name, label=name, description=f"Those answered as {name}.", unit="count") for name in names
    ]
    columns.append(
        Column(key=UNANSWERED, label="No answer", description="Those without a valid answer.", unit="count")
    )
    note = "A row for each label, and a column for each answer."
    if np.isnan(matrix[rows]).any():
        note += f" A class with under {MIN_GROUP} hidden labels is not broken down."
    return Table(
        title="Confusion matrix",
        note=note,
        chart="matrix",
        columns=columns,
        rows={names[row]: named_scores([*names, UNANSWERED], matrix[row]) for row in rows},
        intervals={},
    )


def _false_alarms(split: Split, cells: Cells, none: int, mask: Mask) -> Table:
    def rate(weights: Weights) -> NDArray[np.float64]:
        answers = cells.matrix(weights)[none]
        chances = answers.sum(axis=0)
        alarms = chances - answers[none] - answers[NO_ANSWER]
        return np.asarray([alarms / np.where(chances > 0, chances, np.nan)])

    key, observed = "false_alarm_rate", rate(as_weights(mask))[:, 0]
    description = "The share of the images labelled none that were given another class. Lower is better."
    return Table(
        title="False alarms",
        note="How often the robot would act on a signal that nobody gave.",
        chart=None,
        columns=[Column(key=key, label="False alarm rate", description=description, unit="fraction")],
        rows={NONE: named_scores([key], observed)},
        intervals={
            NONE: named_intervals([key], basic_intervals(observed, resample(split.images, mask, rate)))
        },
    )


def _hints(names: list[str], matrix: NDArray[np.float64]) -> list[str]:
    """Where each of several classes mostly gets another of them, and no two get the same."""
    usual = np.nan_to_num(matrix).argmax(axis=1)
    is_clear = matrix.max(axis=1) >= np.maximum(matrix.sum(axis=1) * 2 / 3, _LEAST_FOR_A_HINT)
    moved = [row for row in range(len(names)) if is_clear[row] and usual[row] != row]
    if not moved or sorted(usual[moved]) != moved:
        return []
    pairs = ", ".join(f"{names[row]} as {names[usual[row]]}" for row in moved)
    return [f"The classes seem mixed up: most answers give {pairs}. Check your model's order of classes."]
