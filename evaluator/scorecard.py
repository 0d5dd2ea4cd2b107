"""From a track's table of outcomes to a scorecard. Every figure is a weighted sum over that table."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaluator.board_figures import BoardFigures, with_evidence_of_mean
from evaluator.errors import Refused
from evaluator.resampling import Resamples, basic_intervals, resample
from evaluator.score_intervals import Floats, hull, reaches_of, share_intervals
from evaluator.scorecard_types import ClassScores, Intervals, Scorecard, Scores, Slice
from evaluator.slice_figures import dispersion, slice_figures
from evaluator.slices import ImageGroup, slices_of
from evaluator.splits.split import Split
from evaluator.tracks.protocol import Mask, Outcomes, Predictions, Track, Weights

_FEW = 10
"""With fewer failures or successes than this, resampling alone gives too narrow an interval."""


class Summary(NamedTuple):
    scorecard: Scorecard
    resamples: Resamples


def summarise(
    track: Track,
    split: Split,
    outcomes: Outcomes,
    mask: Mask,
    *,
    classes: Sequence[str] | None = None,
    rules: str,
    hidden: bool,
    notices: Sequence[str] = (),
) -> Summary:
    """The full scorecard of the masked images. No label outside the mask has any bearing on it."""
    board = _Board(track, split, outcomes, classes)
    observed = board.figures(mask, as_weights(mask))[..., 0]
    resampled = resample(split.images, mask, partial(board.figures, mask))
    evidence = with_evidence_of_mean(board.evidence(np.flatnonzero(mask)), observed[1:])
    ends = _intervals(observed, resampled, evidence)
    summary, by_class = board.scores(observed)
    summary_intervals, class_intervals = board.intervals(ends)
    groups = slices_of(split.images, mask, hidden=hidden)
    label_counts = board.label_counts(mask).tolist()
    class_scores: dict[str, ClassScores] = {
        name: {"labels": labels, **by_class[name], "intervals": class_intervals[name]}
        for name, labels in zip(board.classes, label_counts, strict=True)
    }
    scorecard: Scorecard = {
        "track": track.name,
        "rules": rules,
        "images": int(mask.sum()),
        "summary": summary,
        "intervals": summary_intervals,
        "classes": class_scores,
        "slices": _slices(board, groups, dispersion(observed, ends, evidence) if hidden else None),
        "notices": list(notices),
        **outcomes.details(mask, board.classes, hidden=hidden),
    }
    return Summary(scorecard, Resamples.of(board.classes, board.metrics, resampled))


def rehearse(track: Track, split: Split, predictions: Predictions) -> None:
    """Scores a tiny split, which loads all the compiled code that a scorecard needs."""
    outcomes, everything = track.judge(split, predictions, track.rules[0]), np.ones(len(split.images), bool)
    summarise(track, split, outcomes, everything, rules=track.rules[0], hidden=False)


def plain_scores(
    track: Track, split: Split, outcomes: Outcomes, mask: Mask, classes: Sequence[str] | None = None
) -> tuple[Scores, dict[str, Scores]]:
    """The summary and each class's figures, without resampling."""
    board = _Board(track, split, outcomes, classes)
    return board.scores(board.figures(mask, as_weights(mask))[..., 0])


def class_rows_of(split: Split, classes: Sequence[str] | None) -> list[int]:
    """The rows of the named classes (any letter case), in the split's order. None means all."""
    rows = {known.name.casefold(): row for row, known in enumerate(split.classes)}
    for name in classes or ():
        if name.casefold() not in rows:
            names = ", ".join(known.name for known in split.classes)
            raise Refused(f"The split has no class {name!r}. Its classes are: {names}.")
    return sorted({rows[name.casefold()] for name in classes} if classes else rows.values())


def as_weights(*masks: Mask) -> Weights:
    return np.stack(masks, axis=1).astype(np.float32)


def named_scores(keys: Sequence[str], values: NDArray[np.float64]) -> Scores:
    """As JSON has them: None in place of NaN."""
    return {key: None if value != value else value for key, value in zip(keys, values.tolist(), strict=True)}


def named_intervals(keys: Sequence[str], ends: NDArray[np.float64]) -> Intervals:
    return {key: None if pair[0] != pair[0] else pair for key, pair in zip(keys, ends.tolist(), strict=True)}


class _Board(BoardFigures):
    """Gives the figures their names."""

    def __init__(self, track: Track, split: Split, outcomes: Outcomes, classes: Sequence[str] | None) -> None:
        class_rows = class_rows_of(split, classes)
        super().__init__(split.images, outcomes, class_rows)
        self.classes = tuple(split.classes[row].name for row in class_rows)
        self.metrics = tuple(metric.key for metric in track.metrics)

    def scores(self, figures: Floats) -> tuple[Scores, dict[str, Scores]]:
        summary, *by_class = (named_scores(self.metrics, row) for row in figures)
        return summary, dict(zip(self.classes, by_class, strict=True))

    def intervals(self, ends: Floats) -> tuple[Intervals, dict[str, Intervals]]:
        summary, *by_class = (named_intervals(self.metrics, row) for row in ends)
        return summary, dict(zip(self.classes, by_class, strict=True))


def _intervals(observed: Floats, resampled: Floats, evidence: Floats) -> Floats:
    """Basic bootstrap intervals, widened for a class with few failures or successes, and for its mean."""
    basic = basic_intervals(observed, resampled)
    score = share_intervals(observed, reaches_of(observed, resampled), evidence)
    is_sparse = evidence * np.minimum(observed, 1 - observed) < _FEW
    is_sparse[0] |= is_sparse[1:].any(axis=0)
    return np.where(is_sparse[..., None], hull(basic, score), basic)


def _slices(board: _Board, groups: Sequence[ImageGroup], hidden_dispersion: Floats | None) -> list[Slice]:
    if not groups:
        return []
    values, ends = slice_figures(board, groups, hidden_dispersion)
    return [_slice(board, group, values[:, :, at], ends[:, :, at]) for at, group in enumerate(groups)]


def _slice(board: _Board, group: ImageGroup, values: Floats, ends: Floats) -> Slice:
    summary, classes = board.scores(values)
    intervals, class_intervals = board.intervals(ends)
    return Slice(
        key=group.key,
        value=group.value,
        images=int(np.count_nonzero(group.mask)),
        rounded_to=group.step,
        summary=summary,
        intervals=intervals,
        classes=classes,
        class_intervals=class_intervals,
    )
