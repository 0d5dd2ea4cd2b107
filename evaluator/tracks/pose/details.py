"""What a scorecard says beyond AP: PCK by keypoint, as a table and on the skeleton, and hints."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from evaluator.disclosure import MIN_GROUP, safe_groups
from evaluator.score_intervals import rates_with_intervals
from evaluator.scorecard import named_intervals, named_scores
from evaluator.scorecard_types import Column, Details, Diagram, Table
from evaluator.skeletons import mirrored_order
from evaluator.tracks.pose.front_view import front_view
from evaluator.tracks.pose.judgement import Judgement
from evaluator.tracks.pose.similarity import REACH
from evaluator.tracks.protocol import Mask

_RULE = f"A keypoint is correct within {REACH} of the diagonal of its robot's box."
_HIDDEN_NOTE = f" Figures that would tell of fewer than {MIN_GROUP} hidden points are left out."
_COLUMNS: list[Column] = [
    {"key": "labelled", "label": "Labelled", "description": "How often it is labelled.", "unit": "count"},
    {"key": "pck", "label": "PCK", "description": "The share of those that are correct.", "unit": "fraction"},
]
_CLEARLY_MORE = 1.15


def details(judgement: Judgement, mask: Mask, class_rows: Sequence[int], *, hidden: bool) -> Details:
    tallies = judgement.keypoint_tallies[:, :, class_rows]
    values, intervals = rates_with_intervals(judgement.split.images, mask, tallies)
    figures = np.stack([tallies[mask, 1].sum(axis=0), values], axis=-1)
    tables, diagrams = {}, {}
    for class_row, own_figures, own_intervals in zip(class_rows, figures, intervals, strict=True):
        if hidden:
            withheld = ~_safe_keypoints(judgement, mask, class_row)
            own_figures[withheld] = own_intervals[withheld] = np.nan
        name, keypoints = judgement.split.classes[class_row][1:]
        table = _table(name, keypoints, own_figures, own_intervals, hidden)
        tables[f"keypoints.{name}"] = table
        diagrams[f"keypoints.{name}"] = _diagram(name, table, judgement.labels.limbs)
    hints = _hints(judgement, mask, class_rows)
    return {"tables": tables, "curves": {}, "diagrams": diagrams, "hints": hints}


def _safe_keypoints(judgement: Judgement, mask: Mask, class_row: int) -> NDArray[np.bool_]:
    """The class's own PCK is shown too, so a rare keypoint takes another with it."""
    labels = judgement.labels
    _, kinds = judgement.labelled[mask[labels.image_rows] & (labels.class_rows == class_row)].nonzero()
    # Keypoints share no points, so more than MIN_GROUP of one make no difference to the choice.
    counts = np.minimum(np.bincount(kinds, minlength=labels.points.shape[1]), MIN_GROUP)
    members = np.arange(len(counts)).repeat(counts)
    return np.array(safe_groups([members == kind for kind in range(len(counts))]))


def _table(
    name: str,
    keypoints: Sequence[str],
    figures: NDArray[np.float64],
    intervals: NDArray[np.float64],
    hidden: bool,
) -> Table:
    keys = [column["key"] for column in _COLUMNS]
    return {
        "title": f"PCK by keypoint: {name}",
        "note": _RULE + _HIDDEN_NOTE * hidden,
        "chart": None,
        "row_label": "Keypoint",
        "columns": [column.copy() for column in _COLUMNS],
        "rows": {point: named_scores(keys, row) for point, row in zip(keypoints, figures, strict=True)},
        "intervals": {
            point: named_intervals(["pck"], ends[None])
            for point, ends in zip(keypoints, intervals, strict=True)
        },
    }


def _diagram(name: str, table: Table, limbs: NDArray[np.int32]) -> Diagram:
    rows = table["rows"]
    return {
        "title": f"PCK on the skeleton: {name}",
        "note": "In percent. Seen from the front, so that the robot's right is on the left.",
        "points": [
            {"name": point, "x": x, "y": y, "value": rows[point]["pck"]}
            for point, (x, y) in zip(rows, front_view(list(rows)), strict=True)
        ],
        "lines": limbs.tolist(),
    }


def _hints(judgement: Judgement, mask: Mask, class_rows: Sequence[int]) -> list[str]:
    labels, names = judgement.labels, judgement.split.classes[0].keypoints
    counted = mask[labels.image_rows] & np.isin(labels.class_rows, class_rows) & ~labels.ignored
    if counted.sum() < MIN_GROUP:
        return []
    mirrored = judgement.correct_in_order(mirrored_order(names))[counted].sum()
    if mirrored <= _CLEARLY_MORE * judgement.correct[counted].sum() + MIN_GROUP:
        return []
    return [
        "Clearly more keypoints would be correct with left and right exchanged. "
        "They are the robot's own sides, not the viewer's."
    ]
