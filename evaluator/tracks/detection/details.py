"""What a scorecard says beyond AP and IoU: figures at a threshold, kinds of error, curves and hints."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from evaluator.disclosure import MIN_GROUP, safe_groups
from evaluator.resampling import percentile_intervals, resample
from evaluator.score_intervals import (
    Floats,
    count_intervals,
    distance_intervals,
    evidence_of,
    hull,
    reaches_of,
    share_intervals,
    widened,
)
from evaluator.scorecard import as_weights, named_intervals, named_scores
from evaluator.scorecard_types import Curves, Details, Table
from evaluator.splits.selection import sampling_units
from evaluator.tracks.detection.detail_tables import LAYOUTS, Layout
from evaluator.tracks.detection.hints import hints
from evaluator.tracks.detection.judgement import FALSE_POSITIVES, LABEL_GROUPS, Judgement
from evaluator.tracks.detection.thresholds import Sweep
from evaluator.tracks.protocol import Mask, Weights
from evaluator.weighted_sums import ratio, weighted_sums

ByClass = NDArray[np.float64]

_COARSE_STEPS = 20
"""Of hidden labels, thresholds and recalls that follow the ranking are given in steps of 0.05."""
_FALSE_POSITIVES = tuple(kind.name.lower() for kind in FALSE_POSITIVES)
_SHARES = ("precision", "recall", "best_f1", *LABEL_GROUPS)
_UNSEEN_ERRORS = 2
"""A hundred right detections in a row do not yet show that only one in a hundred is wrong."""
_HIDDEN_NOTE = f" Figures that would rest on fewer than {MIN_GROUP} hidden labels or detections are left out."


def details(judgement: Judgement, mask: Mask, class_rows: Sequence[int], *, hidden: bool) -> Details:
    figures = _DetailFigures(judgement, mask, list(class_rows), hidden)
    return {
        "tables": {key: figures.table(layout) for key, layout in LAYOUTS.items()},
        "curves": {"precision_recall": figures.curves()},
        "hints": hints(judgement, mask, class_rows, hidden=hidden),
    }


class _DetailFigures:
    def __init__(self, judgement: Judgement, mask: Mask, class_rows: list[int], hidden: bool) -> None:
        self._judgement, self._mask, self._class_rows, self._hidden = judgement, mask, class_rows, hidden
        self._names = [judgement.split.classes[row].name for row in class_rows]
        self._sweeps = [Sweep.of(judgement, row, mask) for row in class_rows]
        self._tallies = np.stack([tally[:, class_rows] for tally in judgement.tallies.values()], axis=1)
        self._totals = {key: sums[:, 0] for key, sums in self._sums(as_weights(mask)).items()}
        thresholds = self._best_thresholds()
        self._at_best = np.stack(
            [sweep.kept_and_found(at, len(mask)) for sweep, at in zip(self._sweeps, thresholds, strict=True)],
            axis=-1,
            dtype=float,
        )
        self._values, self._intervals = self._estimate()
        self._values["best_threshold"] = thresholds
        if hidden:
            self._coarsen()
            self._withhold_small_groups()

    def table(self, layout: Layout) -> Table:
        keys = [column["key"] for column in layout.columns]
        values = np.stack([self._values[key] for key in keys], axis=1)
        with_intervals = [key for key in keys if key in self._intervals]
        return {
            "title": layout.title,
            "note": layout.note + _HIDDEN_NOTE * self._hidden,
            "chart": layout.chart,
            "columns": [column.copy() for column in layout.columns],
            "rows": {name: named_scores(keys, row) for name, row in zip(self._names, values, strict=True)},
            "intervals": {
                name: named_intervals(
                    with_intervals, np.array([self._intervals[key][at] for key in with_intervals])
                )
                for at, name in enumerate(self._names)
            },
        }

    def curves(self) -> Curves:
        recalls = np.linspace(0, 1, (_COARSE_STEPS if self._hidden else 100) + 1)
        shown = self._is_ranking_safe() if self._hidden else self._totals["labels"] > 0
        lines = {
            name: sweep.precision_at(recalls, labels).round(2 if self._hidden else 4).tolist()
            for name, sweep, labels, is_shown in zip(
                self._names, self._sweeps, self._totals["labels"], shown, strict=True
            )
            if is_shown
        }
        title = "Precision and recall at a box overlap of 0.50"
        return Curves(
            title=title, x_label="Recall", y_label="Precision", x=recalls.round(2).tolist(), lines=lines
        )

    def _sums(self, weights: Weights) -> dict[str, NDArray[np.float64]]:
        return dict(zip(self._judgement.tallies, weighted_sums(self._tallies, weights), strict=True))

    def _figures(self, weights: Weights) -> dict[str, NDArray[np.float64]]:
        """Each by class and weighting. The best threshold stays that of the whole."""
        sums = self._sums(weights)
        kept, found = weighted_sums(self._at_best, weights)
        return {
            "precision": ratio(sums["found"], sums["found"] + sums["false positives"]),
            "recall": ratio(sums["found"], sums["labels"]),
            "false_positives_per_image": ratio(sums["false positives"], weights.sum(axis=0, dtype=float)),
            "pixel_error": ratio(sums["distance"], sums["found points"]),
            "recall_at_99_precision": self._recalls_at_99(weights, sums["labels"]),
            "best_f1": np.where(sums["labels"] > 0, ratio(2 * found, kept + sums["labels"]), np.nan),
            **{group: ratio(sums[f"found {group}"], sums[group]) for group in LABEL_GROUPS},
            "missed": sums["labels"] - sums["found"],
            **{kind: sums[kind] for kind in _FALSE_POSITIVES},
        }

    def _recalls_at_99(self, weights: Weights, label_counts: Floats, unseen_errors: int = 0) -> Floats:
        by_class = zip(self._sweeps, label_counts, strict=True)
        return np.array([sweep.recall_at_99(labels, weights, unseen_errors) for sweep, labels in by_class])

    def _estimate(self) -> tuple[dict[str, ByClass], dict[str, NDArray[np.float64]]]:
        values = {key: figure[:, 0] for key, figure in self._figures(as_weights(self._mask)).items()}
        resampled = resample(
            self._judgement.split.images,
            self._mask,
            lambda weights: np.array(list(self._figures(weights).values())),
        )
        draws = dict(zip(values, resampled, strict=True))
        return values, self._intervals_of(values, draws)

    def _intervals_of(self, values: dict[str, ByClass], draws: dict[str, Floats]) -> dict[str, Floats]:
        reaches = {key: reaches_of(values[key], draws[key]) for key in values}
        evidence = self._evidence()
        intervals = {key: share_intervals(values[key], reaches[key], evidence[key]) for key in _SHARES}
        intervals["missed"] = widened((1 - intervals["recall"][:, ::-1]) * self._totals["labels"][:, None], 1)
        for key in _FALSE_POSITIVES:
            intervals[key] = widened(count_intervals(values[key], reaches[key]), 1)
        key, images = "false_positives_per_image", float(self._mask.sum())
        intervals[key] = count_intervals(self._totals["false positives"], reaches[key] * images) / images
        key = "pixel_error"
        intervals[key] = distance_intervals(values[key], reaches[key], evidence[key])
        key = "recall_at_99_precision"
        # This figure moves in jumps. Mirrored, its interval would too often lie on the wrong side of one.
        unseen = share_intervals(values[key], 0 * reaches[key], evidence["recall"])
        cautious = self._recalls_at_99(
            as_weights(self._mask), self._totals["labels"][:, None], _UNSEEN_ERRORS
        )
        intervals[key] = hull(hull(percentile_intervals(draws[key]), unseen), cautious)
        return intervals

    def _evidence(self) -> dict[str, ByClass]:
        tallies = dict(zip(self._judgement.tallies, self._tallies.swapaxes(0, 1), strict=True))
        stakes = {
            "precision": tallies["found"] + tallies["false positives"],
            "recall": tallies["labels"],
            "pixel_error": tallies["found points"],
            "best_f1": tallies["labels"] + self._at_best[:, 0],
            **{group: tallies[group] for group in LABEL_GROUPS},
        }
        units = sampling_units(self._judgement.split.images)[self._mask]
        evidence = evidence_of(np.stack(list(stakes.values()), axis=1)[self._mask], units)
        return dict(zip(stakes, evidence, strict=True))

    def _best_thresholds(self) -> ByClass:
        grid = np.arange(_COARSE_STEPS + 1) / _COARSE_STEPS if self._hidden else None
        counts = zip(self._sweeps, self._totals["labels"], strict=True)
        return np.array(
            [sweep.best_threshold(labels, grid) if labels else np.nan for sweep, labels in counts]
        )

    def _coarsen(self) -> None:
        """An exact recall at 99% precision would tell a team which detection is its first wrong one."""
        key = "recall_at_99_precision"
        self._values[key] = np.floor((self._values[key] * _COARSE_STEPS).round(9)) / _COARSE_STEPS
        self._intervals[key] = widened(self._intervals[key], _COARSE_STEPS)
        for figures in (self._values, self._intervals):
            figures["best_f1"] = figures["best_f1"].round(2)
            figures["pixel_error"] = figures["pixel_error"].round(1)

    def _withhold_small_groups(self) -> None:
        totals = self._totals
        confident = totals["found"] + totals["false positives"]
        is_safe = _none_or_enough(totals["labels"]) & _none_or_enough(confident)
        shown = dict.fromkeys(self._values, is_safe)
        shown |= {column["key"]: self._is_ranking_safe() for column in LAYOUTS["thresholds"].columns}
        shown["pixel_error"] = is_safe & _none_or_enough(totals["found points"])
        shown |= dict(zip(LABEL_GROUPS, is_safe & self._safe_label_groups(), strict=True))
        for figures in (self._values, self._intervals):
            for key, values in figures.items():
                values[~shown[key]] = np.nan

    def _is_ranking_safe(self) -> NDArray[np.bool_]:
        detections = np.array([len(sweep.scores) for sweep in self._sweeps], float)
        return (self._totals["labels"] >= MIN_GROUP) & _none_or_enough(detections)

    def _safe_label_groups(self) -> NDArray[np.bool_]:
        """By group and class."""
        labels, groups = self._judgement.labels, self._judgement.label_groups.values()
        counted = self._mask[labels.image_rows] & ~labels.crowd
        wholes = (counted & (labels.class_rows == row) for row in self._class_rows)
        return np.array([safe_groups([group[whole] for group in groups]) for whole in wholes]).T


def _none_or_enough(counts: ByClass) -> NDArray[np.bool_]:
    return ~((counts > 0) & (counts < MIN_GROUP))
