"""From a track's table of outcomes to a scorecard. Every figure is a weighted sum over that table."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaluator.errors import Refused
from evaluator.resampling import Resamples, basic_intervals, resample
from evaluator.scorecard_types import ClassScores, Intervals, Scorecard, Scores, Slice
from evaluator.slices import MIN_HIDDEN_LABELS, ImageGroup, slices_of
from evaluator.splits.split import Split
from evaluator.tracks.protocol import Figures, Mask, Outcomes, Predictions, Track, Weights

_SLICES_AT_A_TIME = 128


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
    observed = board.figures(as_weights(mask))[..., 0]
    resampled = resample(split.images, mask, board.figures)
    summary, by_class = board.scores(observed)
    summary_intervals, *class_intervals = (
        named_intervals(board.metrics, row) for row in basic_intervals(observed, resampled)
    )
    label_counts = board.label_counts(mask).tolist()
    class_scores: dict[str, ClassScores] = {
        name: {"labels": labels, **by_class[name], "intervals": intervals}
        for name, labels, intervals in zip(board.classes, label_counts, class_intervals, strict=True)
    }
    scorecard: Scorecard = {
        "track": track.name,
        "rules": rules,
        "images": int(mask.sum()),
        "summary": summary,
        "intervals": summary_intervals,
        "classes": class_scores,
        "slices": _slices(board, split, mask, hidden),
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
    return board.scores(board.figures(as_weights(mask))[..., 0])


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


class _Board:
    """The figures of the chosen classes, beneath a first row with their mean."""

    def __init__(self, track: Track, split: Split, outcomes: Outcomes, classes: Sequence[str] | None) -> None:
        self.outcomes = outcomes
        self.class_rows = class_rows_of(split, classes)
        self.classes = tuple(split.classes[row].name for row in self.class_rows)
        self.metrics = tuple(metric.key for metric in track.metrics)

    def figures(self, weights: Weights) -> Figures:
        return _with_mean(self.outcomes.figures(weights)[self.class_rows])

    def label_counts(self, mask: Mask) -> NDArray[np.int64]:
        return self.outcomes.label_counts(mask)[self.class_rows]

    def scores(self, figures: NDArray[np.float64]) -> tuple[Scores, dict[str, Scores]]:
        summary, *by_class = (named_scores(self.metrics, row) for row in figures)
        return summary, dict(zip(self.classes, by_class, strict=True))


def _with_mean(by_class: NDArray[np.float64]) -> NDArray[np.float64]:
    known = ~np.isnan(by_class)
    with np.errstate(invalid="ignore"):
        mean = np.where(known, by_class, 0).sum(axis=0) / known.sum(axis=0)
    return np.concatenate([mean[None], by_class])


def _slices(board: _Board, split: Split, mask: Mask, hidden: bool) -> list[Slice]:
    groups = slices_of(split.images, mask, hidden=hidden)
    slices: list[Slice] = []
    for start in range(0, len(groups), _SLICES_AT_A_TIME):
        block = groups[start : start + _SLICES_AT_A_TIME]
        figures = board.figures(as_weights(*(group.mask for group in block)))
        slices += [_slice(board, group, figures[..., at], hidden) for at, group in enumerate(block)]
    return slices


def _slice(board: _Board, group: ImageGroup, figures: NDArray[np.float64], hidden: bool) -> Slice:
    if hidden:
        has_enough = board.label_counts(group.mask) >= MIN_HIDDEN_LABELS
        figures = _with_mean(np.where(has_enough[:, None], figures[1:], np.nan))
    if group.step:
        figures = (np.rint(figures / group.step) * group.step).round(2)
    summary, classes = board.scores(figures)
    return Slice(
        key=group.key,
        value=group.value,
        images=int(group.mask.sum()),
        rounded_to=group.step,
        summary=summary,
        classes=classes,
    )
