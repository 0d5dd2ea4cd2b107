"""What comparing detections with labels yields. Each part is worked out when it is first needed."""

from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaluator.matching import cell_starts, cells_of
from evaluator.predictions.detections import Detections
from evaluator.splits.object_labels import ObjectLabels
from evaluator.splits.split import Split
from evaluator.tracks.detection import matching
from evaluator.tracks.detection.pixel_overlap import paper_ious

WORKING_THRESHOLD = 0.25
"""A detection is confident if its score is above this."""
MATCH_OVERLAP = 0.5
NEAR_OVERLAP = 0.1
LABEL_GROUPS = ("blurred", "concealed", "small", "large")
_SMALL_AREA, _LARGE_AREA = 32**2, 96**2


class Verdict(IntEnum):
    FOUND = 0
    DUPLICATE = 1
    BADLY_PLACED = 2
    WRONG_CLASS = 3
    BACKGROUND = 4
    IGNORED = 5


FALSE_POSITIVES = (Verdict.DUPLICATE, Verdict.BADLY_PLACED, Verdict.WRONG_CLASS, Verdict.BACKGROUND)


class Verdicts(NamedTuple):
    """A row per confident detection that counts for AP."""

    detection_rows: NDArray[np.int64]
    kinds: NDArray[np.int64]
    label_rows: NDArray[np.int32]
    """The label that it found, or -1."""


class Judgement:
    def __init__(self, split: Split, detections: Detections, rules: str) -> None:
        self.split, self.detections, self.rules = split, detections, rules
        self.labels = ObjectLabels(**split.labels)
        classes = len(split.classes)
        label_starts = cell_starts(cells_of(self.labels, classes), len(split.images) * classes)
        self._image_starts = label_starts[::classes].copy()
        self.ranking = matching.rank(self.labels, label_starts, detections, classes)
        self.label_counts = self.tally(self.labels, ~self.labels.crowd)

    def tally(
        self,
        objects: ObjectLabels | Detections,
        rows: NDArray[Any],
        values: NDArray[np.float64] | None = None,
    ) -> NDArray[np.float64]:
        """By image and class, how many of the chosen objects there are, or the sum of their values."""
        images, classes = len(self.split.images), len(self.split.classes)
        cells = objects.image_rows[rows].astype(np.int64) * classes + objects.class_rows[rows]
        return np.bincount(cells, values, images * classes).astype(float).reshape(images, classes)

    def neighbours(self, rows: NDArray[np.int64], boxes: NDArray[np.float64]) -> matching.Neighbours:
        """The closest labels of the detections in `rows`, if these were their boxes."""
        image_rows, class_rows = self.detections.image_rows[rows], self.detections.class_rows[rows]
        return matching.neighbours(self.labels, self._image_starts, image_rows, class_rows, boxes)

    @cached_property
    def pixel_ious(self) -> NDArray[np.float64]:
        """By image and class."""
        confident = np.flatnonzero(self.detections.scores > WORKING_THRESHOLD)
        if self.rules == "torso-script":
            from evaluator.tracks.detection.script_overlap import script_ious  # Imports OpenCV.

            return script_ious(self.split, self.labels, self.detections, confident)
        return paper_ious(self.split, self.labels, self.detections, confident)

    @cached_property
    def ranked_scores(self) -> NDArray[np.float64]:
        return self.detections.scores[self.ranking.detection_rows]

    @cached_property
    def verdicts(self) -> Verdicts:
        confident = np.flatnonzero(self.ranked_scores > WORKING_THRESHOLD)
        rows, label_rows = self.ranking.detection_rows[confident], self.ranking.label_rows[confident]
        near = self.neighbours(rows, self.detections.boxes[rows])
        first_that_holds = {
            Verdict.FOUND: label_rows >= 0,
            Verdict.IGNORED: self.ranking.ignored[confident] & 1 == 1,
            Verdict.DUPLICATE: near.own_overlap >= MATCH_OVERLAP,
            Verdict.WRONG_CLASS: near.other_overlap >= MATCH_OVERLAP,
            Verdict.BADLY_PLACED: near.own_overlap >= NEAR_OVERLAP,
        }
        kinds = np.select(list(first_that_holds.values()), list(first_that_holds), Verdict.BACKGROUND)
        return Verdicts(rows, kinds, label_rows)

    @cached_property
    def found(self) -> NDArray[np.bool_]:
        """Whether a confident detection found each label."""
        found = np.zeros(len(self.labels.boxes), bool)
        found[self.verdicts.label_rows[self.verdicts.label_rows >= 0]] = True
        return found

    @cached_property
    def verdict_counts(self) -> NDArray[np.float64]:
        """By image, class and verdict."""
        rows, kinds, _ = self.verdicts
        return np.stack([self.tally(self.detections, rows[kinds == kind]) for kind in Verdict], axis=-1)

    @cached_property
    def label_groups(self) -> dict[str, NDArray[np.bool_]]:
        """A flag per label. A point's box is made up, so it is neither small nor large."""
        labels = self.labels
        areas = np.where(labels.is_point, np.nan, labels.boxes[:, 2] * labels.boxes[:, 3])
        groups = labels.blurred, labels.concealed, areas < _SMALL_AREA, areas >= _LARGE_AREA
        return {name: group & ~labels.crowd for name, group in zip(LABEL_GROUPS, groups, strict=True)}

    @cached_property
    def tallies(self) -> dict[str, NDArray[np.float64]]:
        """The sums behind the figures at the working threshold, each by image and class."""
        rows, _, label_rows = self.verdicts
        at_point = np.append(self.labels.is_point, False)[label_rows]
        points = label_rows[at_point]
        offsets = self.detections.boxes[rows[at_point]] - self.labels.boxes[points]
        distances = np.hypot(*(offsets[:, :2] + offsets[:, 2:] / 2).T)
        tallies = {
            "labels": self.label_counts,
            "found": self.verdict_counts[..., Verdict.FOUND],
            "false positives": self.verdict_counts[..., FALSE_POSITIVES].sum(axis=-1),
            **{kind.name.lower(): self.verdict_counts[..., kind] for kind in FALSE_POSITIVES},
            "found points": self.tally(self.labels, points),
            "distance": self.tally(self.labels, points, distances),
        }
        for name, group in self.label_groups.items():
            tallies[name] = self.tally(self.labels, group)
            tallies[f"found {name}"] = self.tally(self.labels, group & self.found)
        return tallies
