"""The scorecard's further figures: precision and recall by pixel, and where in the image the errors lie."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from evaluator.disclosure import MIN_GROUP
from evaluator.score_intervals import rates_with_intervals
from evaluator.scorecard import named_intervals, named_scores
from evaluator.scorecard_types import Column, Details, Maps, Table
from evaluator.splits.split import Images
from evaluator.tracks.protocol import Mask
from evaluator.tracks.segmentation.tiles import Counts
from evaluator.tracks.segmentation.values import CLASSES
from evaluator.weighted_sums import ratio

GRID = (16, 12)
"""Columns and rows."""
_OPEN_DIGITS, _HIDDEN_DIGITS = 3, 1

_COLUMNS = [
    Column(
        key="precision",
        label="Precision",
        description="Of the predicted pixels, those that are labelled.",
        unit="fraction",
    ),
    Column(
        key="recall",
        label="Recall",
        description="Of the labelled pixels, those that are predicted.",
        unit="fraction",
    ),
]


def details(
    images: Images,
    mask: Mask,
    counts: Counts,
    cells: Counts,
    showing: Counts,
    class_rows: Sequence[int],
    *,
    hidden: bool,
) -> Details:
    """`counts` is by image and class, `cells` by class and cell. `showing` counts the images with labels."""
    is_shown = np.count_nonzero(counts[mask, :, 0], axis=0) >= (MIN_GROUP if hidden else 1)
    counts = counts * is_shown[:, None]
    return Details(
        tables={"pixels": _pixel_table(images, mask, counts, class_rows)},
        curves={},
        maps={"errors": _error_maps(cells, showing, [row for row in class_rows if is_shown[row]], hidden)},
        hints=_hints(counts[mask].sum(axis=0)),
    )


def _pixel_table(images: Images, mask: Mask, counts: Counts, class_rows: Sequence[int]) -> Table:
    labelled, predicted, both = np.moveaxis(counts, 2, 0)
    tallies = np.stack([np.dstack([both, both]), np.dstack([predicted, labelled])], axis=1, dtype=float)
    figures, intervals = rates_with_intervals(images, mask, tallies)
    keys = [column["key"] for column in _COLUMNS]
    return Table(
        title="Over all pixels",
        note="Low precision means that too much is marked, and low recall too little.",
        chart=None,
        columns=_COLUMNS,
        rows={CLASSES[row].name: named_scores(keys, figures[row]) for row in class_rows},
        intervals={CLASSES[row].name: named_intervals(keys, intervals[row]) for row in class_rows},
    )


def _error_maps(cells: Counts, showing: Counts, class_rows: Sequence[int], hidden: bool) -> Maps:
    """Shares of the union, so that many images' labels weigh in even if only one image has a prediction."""
    grids = {}
    for row in class_rows:
        labelled, predicted, both = cells[row].T
        either = np.where(showing[row] >= MIN_GROUP * hidden, labelled + predicted - both, 0)
        for outcome, wrong in (("missed", labelled - both), ("wrongly marked", predicted - both)):
            shares = ratio(wrong, either).round(_HIDDEN_DIGITS if hidden else _OPEN_DIGITS)
            if not np.isnan(shares).all():
                grids[f"{CLASSES[row].name}: {outcome}"] = _as_rows(shares)
    blank = f"fewer than {MIN_GROUP} images have labels there" if hidden else "it has no such pixels"
    return Maps(
        title="Where the errors lie",
        note="All images laid over each other. A cell shows the share of its labelled or predicted pixels"
        f"{', to the nearest tenth' * hidden}. It is blank if {blank}.",
        grids=grids,
    )


def _as_rows(shares: NDArray[np.float64]) -> list[list[float | None]]:
    return [
        [None if share != share else share for share in row] for row in shares.reshape(GRID[::-1]).tolist()
    ]


def _hints(totals: Counts) -> list[str]:
    (field, predicted_field, _), (lines, predicted_lines, _) = totals.tolist()
    if 2 * predicted_lines > predicted_field and 4 * lines < field:
        return [
            "Most of the predicted field is marked as lines, so the two may be swapped. In a PNG, 1 is lines "
            "and 2 is field: give another order as `--classes background,field,lines`. "
            "In COCO results, 1 is field and 2 is lines."
        ]
    if lines and predicted_field and not predicted_lines:
        return [
            "No pixel is marked as lines. In a PNG, 255 is field: "
            "if yours are lines, give `--classes 255=lines`."
        ]
    return []
