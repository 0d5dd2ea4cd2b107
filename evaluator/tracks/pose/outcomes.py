"""The pose track's table of outcomes."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from evaluator.scorecard import class_rows_of
from evaluator.scorecard_types import Details
from evaluator.splits.split import Split
from evaluator.tracks.pose.details import details
from evaluator.tracks.pose.judgement import Judgement
from evaluator.tracks.pose.poses import Poses
from evaluator.tracks.protocol import ALL_ROWS, Figures, Mask, Rows, Shape, Weights
from evaluator.weighted_sums import ratio, weighted_sums

_SHOWN_ABOVE = 0.25
"""A skeleton that belongs to no label is a mistake worth showing if its score is above this."""


class PoseOutcomes:
    def __init__(self, split: Split, poses: Poses) -> None:
        self._split, self._poses = split, poses
        self._judgement = Judgement(split, poses)

    def average_precision(self, weights: Weights, rows: Rows = ALL_ROWS) -> Figures:
        """AP, AP50 and AP75 alone."""
        return self._judgement.ranking.average_precision(self._judgement.label_counts, weights, rows)

    def figures(self, weights: Weights, rows: Rows = ALL_ROWS) -> Figures:
        pck = ratio(*weighted_sums(self._judgement.point_tallies[rows], weights))
        return np.concatenate([self.average_precision(weights, rows), pck[:, None]], axis=1)

    @cached_property
    def stakes(self) -> NDArray[np.float64]:
        labels = self._judgement.label_counts
        return np.stack([labels, labels, labels, self._judgement.point_tallies[:, 1]], axis=-1)

    def label_counts(self, mask: Mask) -> NDArray[np.int64]:
        return np.asarray(self._judgement.label_counts[mask].sum(axis=0), np.int64)

    def details(self, mask: Mask, classes: Sequence[str], *, hidden: bool) -> Details:
        return details(self._judgement, mask, class_rows_of(self._split, classes), hidden=hidden)

    def mistakes(self, classes: Sequence[str]) -> NDArray[np.float64]:
        """One for each missed robot and each confident stray, and a share for each misplaced keypoint."""
        judgement, class_rows = self._judgement, class_rows_of(self._split, classes)
        labels, strays = judgement.labels, self._strays
        misplaced = (judgement.labelled & ~judgement.correct).sum(axis=1) / labels.points.shape[1]
        wrong = np.where(self._found | labels.ignored, misplaced, 1) * np.isin(labels.class_rows, class_rows)
        strays = strays[np.isin(self._poses.class_rows[strays], class_rows)]
        mistakes = np.bincount(self._poses.image_rows[strays], minlength=len(self._split.images)).astype(
            float
        )
        np.add.at(mistakes, labels.image_rows, wrong)
        return mistakes

    def shapes(self, row: int, classes: Sequence[str]) -> list[Shape]:
        """The labels, the skeletons that belong to them, and the confident strays."""
        labels, poses = self._judgement.labels, self._poses
        class_rows = class_rows_of(self._split, classes)
        own = np.flatnonzero((labels.image_rows == row) & np.isin(labels.class_rows, class_rows))
        strays = self._strays[poses.image_rows[self._strays] == row]
        return [
            *(shape for label in own.tolist() for shape in self._label_shapes(label)),
            *(
                self._predicted(stray, "no such label")
                for stray in strays
                if poses.class_rows[stray] in class_rows
            ),
        ]

    @cached_property
    def _found(self) -> NDArray[np.bool_]:
        """Whether each label is matched at an OKS of 0.50."""
        return np.isin(np.arange(len(self._judgement.labels.areas)), self._judgement.ranking.label_rows)

    @cached_property
    def _strays(self) -> NDArray[np.int64]:
        ranking = self._judgement.ranking
        rows: NDArray[np.int64] = ranking.detection_rows[ranking.ignored & 1 == 0]
        return np.setdiff1d(rows[self._poses.scores[rows] > _SHOWN_ABOVE], self._judgement.partners)

    def _label_shapes(self, label: int) -> Iterator[Shape]:
        judgement = self._judgement
        labels, partner, found = judgement.labels, judgement.partners[label], bool(self._found[label])
        _, name, keypoints = self._split.classes[labels.class_rows[label]]
        if labels.ignored[label]:
            x, y, width, height = labels.boxes[label].tolist()
            outcome = "crowd" if labels.crowd[label] else "no keypoints"
            yield Shape("box", [(x, y), (x + width, y + height)], name, "label", outcome, True)
            return
        limbs = self._limb_ends(labels.points[label], judgement.labelled[label])
        yield Shape("skeleton", limbs, name, "label", "found" if found else "missed", found)
        if partner >= 0:
            yield self._predicted(partner, "found" if found else "badly placed")
        for point in np.flatnonzero(judgement.labelled[label] & ~judgement.correct[label] & found):
            x, y = labels.points[label, point].tolist()
            yield Shape("point", [(x, y)], name, "label", f"{keypoints[point]} misplaced", False)

    def _predicted(self, row: int, outcome: str) -> Shape:
        points, name = self._poses.points[row], self._split.classes[self._poses.class_rows[row]].name
        # Many tools put a keypoint that they did not find at 0, 0 or at -1, -1.
        is_placed = (points > 0).any(axis=1)
        limbs = self._limb_ends(points, is_placed | ~is_placed.any())
        score = float(self._poses.scores[row])
        return Shape("skeleton", limbs, name, "prediction", outcome, outcome == "found", score)

    def _limb_ends(self, points: NDArray[np.float64], shown: NDArray[np.bool_]) -> list[tuple[float, float]]:
        """A point on no limb becomes a limb of no length."""
        limbs = self._judgement.labels.limbs
        ends = limbs[shown[limbs].all(axis=1)].ravel()
        alone = np.setdiff1d(np.flatnonzero(shown), ends)
        return [(x, y) for x, y in points[np.concatenate([ends, alone.repeat(2)])].tolist()]
