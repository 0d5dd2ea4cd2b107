"""The confusion matrix, the false alarms on `none`, and a hint where classes seem mixed up."""

from collections.abc import Callable, Sequence

import numpy as np

from evaluator.classification.answers import NO_ANSWER
from evaluator.classification.cells import Cells
from evaluator.disclosure import MIN_GROUP
from evaluator.none_class import NONE
from evaluator.resampling import resample
from evaluator.score_intervals import Floats, evidence_of, reaches_of, share_intervals, widened
from evaluator.scorecard import as_weights, class_rows_of, named_intervals, named_scores
from evaluator.scorecard_types import Column, Details, Table
from evaluator.splits.selection import sampling_units
from evaluator.splits.split import Split
from evaluator.tracks.protocol import Mask
from evaluator.weighted_sums import ratio

UNANSWERED = "(no answer)"
_LEAST_FOR_A_HINT = 5


def describe(split: Split, cells: Cells, mask: Mask, classes: Sequence[str], *, hidden: bool) -> Details:
    names, matrix = [known.name for known in split.classes], cells.matrix(as_weights(mask))[..., 0]
    is_withheld = matrix.sum(axis=1) < (MIN_GROUP if hidden else 0)
    matrix[is_withheld] = np.nan
    rows = class_rows_of(split, classes)
    shares = _Shares(split, cells, mask, matrix)
    ends = widened(shares.of(lambda counts: counts)[1] * matrix.sum(axis=1)[:, None, None], 1)
    tables = {"confusion": _confusion(names, rows, matrix, ends)}
    if NONE in names:
        none = names.index(NONE)
        rates, ends = shares.of(lambda counts: np.delete(counts, [none, NO_ANSWER], 1).sum(1, keepdims=True))
        tables["false_alarms"] = _false_alarms(rates[none], ends[none])
    return Details(tables=tables, curves={}, hints=_hints(names, matrix[:, :-1]))


class _Shares:
    """The shares that answers have of each label's images."""

    def __init__(self, split: Split, cells: Cells, mask: Mask, matrix: Floats) -> None:
        self._matrices = matrix, resample(split.images, mask, cells.matrix)
        labelled = cells.labels[mask, None] == np.arange(len(matrix))
        self._evidence = evidence_of(labelled, sampling_units(split.images)[mask])[:, None]

    def of(self, count: Callable[[Floats], Floats]) -> tuple[Floats, Floats]:
        """The shares of what is counted in a matrix, and their intervals."""
        shares, draws = (ratio(count(matrix), matrix.sum(axis=1, keepdims=True)) for matrix in self._matrices)
        return shares, share_intervals(shares, reaches_of(shares, draws), self._evidence)


def _confusion(names: list[str], rows: list[int], matrix: Floats, ends: Floats) -> Table:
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
        intervals={names[row]: named_intervals([*names, UNANSWERED], ends[row]) for row in rows},
    )


def _false_alarms(observed: Floats, ends: Floats) -> Table:
    key = "false_alarm_rate"
    description = "Of all that is labelled none, the share that was given another class. Lower is better."
    return Table(
        title="False alarms",
        note="How often the robot would act on a signal that nobody gave.",
        chart=None,
        columns=[Column(key=key, label="False alarm rate", description=description, unit="fraction")],
        rows={NONE: named_scores([key], observed)},
        intervals={NONE: named_intervals([key], ends)},
    )


def _hints(names: list[str], matrix: Floats) -> list[str]:
    """Where each of several classes mostly gets another of them, and no two get the same."""
    usual = np.nan_to_num(matrix).argmax(axis=1)
    is_clear = matrix.max(axis=1) >= np.maximum(matrix.sum(axis=1) * 2 / 3, _LEAST_FOR_A_HINT)
    moved = [row for row in range(len(names)) if is_clear[row] and usual[row] != row]
    if not moved or sorted(usual[moved]) != moved:
        return []
    pairs = ", ".join(f"{names[row]} as {names[usual[row]]}" for row in moved)
    return [f"The classes seem mixed up: most answers give {pairs}. Check your model's order of classes."]
