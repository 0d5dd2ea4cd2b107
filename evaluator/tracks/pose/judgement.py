"""What comparing skeletons with labels yields. Each part is worked out when it is first needed."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from evaluator.matching import Ranking, best_first, cell_starts, cells_of, match, pairs_of
from evaluator.splits.keypoint_labels import KeypointLabels
from evaluator.splits.split import Split
from evaluator.tracks.pose.poses import MOST_PER_IMAGE, Poses
from evaluator.tracks.pose.similarity import similarities, within_reach


class Judgement:
    def __init__(self, split: Split, poses: Poses) -> None:
        self.split, self.poses = split, poses
        self.labels = labels = KeypointLabels(**split.labels)
        classes = len(split.classes)
        self._cells, self._label_cells = cells_of(poses, classes), cells_of(labels, classes)
        self._label_starts = cell_starts(self._label_cells, len(split.images) * classes)
        order = best_first(poses, self._cells, MOST_PER_IMAGE)
        pairs = pairs_of(order, self._cells, self._label_starts)
        matches = match(pairs, similarities(pairs, poses.points, labels), labels.crowd, labels.ignored)
        self.ranking = Ranking.of(poses, order, matches, classes)
        self.label_counts = self.tally(~labels.ignored[:, None])[..., 0]

    def tally(self, flags: NDArray[np.bool_]) -> NDArray[np.float64]:
        """Sums flags that have a row per label, by image, class and their column."""
        running = np.zeros((len(flags) + 1, flags.shape[1]))
        np.cumsum(flags, axis=0, out=running[1:])
        sums = np.diff(running[self._label_starts], axis=0)
        return sums.reshape(len(self.split.images), len(self.split.classes), -1)

    @cached_property
    def partners(self) -> NDArray[np.int64]:
        """The skeleton whose keypoints are held against each label, or -1.

        Matches at an OKS of 0.50 stand. Each skeleton that is left, best first, then takes the label that is
        left of which it has the most keypoints correct, if there is any.
        """
        ranking, labels = self.ranking, self.labels
        partners = np.full(len(labels.areas), -1)
        is_hit = ranking.label_rows >= 0
        partners[ranking.label_rows[is_hit]] = ranking.detection_rows[is_hit]
        is_open = (partners < 0) & ~labels.ignored
        has_open = np.bincount(self._label_cells[is_open], minlength=len(self._label_starts)) > 0
        left = ranking.detection_rows[~is_hit & has_open[self._cells[ranking.detection_rows]]]
        pairs = pairs_of(left, self._cells, self._label_starts)
        correct = within_reach(pairs.prediction_rows, pairs.label_rows, self.poses.points, labels)
        counts = correct.sum(axis=1, dtype=float) * is_open[pairs.label_rows]
        taken = match(pairs, counts, labels.crowd, labels.ignored, np.ones(1)).label_rows
        partners[taken[taken >= 0]] = left[taken >= 0]
        return partners

    @cached_property
    def labelled(self) -> NDArray[np.bool_]:
        """By label and keypoint, whether it counts for PCK."""
        return (self.labels.visibility > 0) & ~self.labels.ignored[:, None]

    @cached_property
    def correct(self) -> NDArray[np.bool_]:
        """By label and keypoint."""
        return self.correct_in_order(slice(None))

    def correct_in_order(self, order: slice | list[int]) -> NDArray[np.bool_]:
        """What would be correct if the skeletons' keypoints were taken in this order."""
        paired = np.flatnonzero(self.partners >= 0)
        points = np.ascontiguousarray(self.poses.points[self.partners[paired]][:, order])
        correct = np.zeros_like(self.labelled)
        correct[paired] = within_reach(np.arange(len(paired)), paired, points, self.labels)
        return correct

    @cached_property
    def keypoint_tallies(self) -> NDArray[np.float64]:
        """By image, then correct or labelled, then class and keypoint."""
        return np.stack([self.tally(self.correct), self.tally(self.labelled)], axis=1)

    @cached_property
    def point_tallies(self) -> NDArray[np.float64]:
        """The same over all keypoints."""
        sums: NDArray[np.float64] = self.keypoint_tallies.sum(axis=-1)
        return sums
