"""The detection track's table of outcomes."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from evaluator.predictions.detections import Detections
from evaluator.scorecard import class_rows_of
from evaluator.scorecard_types import Details
from evaluator.splits.object_labels import ObjectLabels
from evaluator.splits.split import Split
from evaluator.splits.torso_classes import geometry_of
from evaluator.tracks.detection.details import details
from evaluator.tracks.detection.judgement import FALSE_POSITIVES, Judgement, Verdict
from evaluator.tracks.protocol import ALL_ROWS, Figures, Mask, Rows, Shape, Weights
from evaluator.weighted_sums import ratio, weighted_sums


class DetectionOutcomes:
    def __init__(self, split: Split, detections: Detections, rules: str) -> None:
        self._split = split
        self._judgement = Judgement(split, detections, rules)

    def average_precision(self, weights: Weights, rows: Rows = ALL_ROWS) -> Figures:
        """AP, AP50 and AP75 alone, which need neither pixels nor kinds of error."""
        return self._judgement.ranking.average_precision(self._judgement.label_counts, weights, rows)

    def figures(self, weights: Weights, rows: Rows = ALL_ROWS) -> Figures:
        precision = self.average_precision(weights, rows)
        iou = ratio(
            weighted_sums(self._judgement.pixel_ious[rows], weights), weights.sum(axis=0, dtype=float)
        )
        iou[np.isnan(precision[:, 0])] = np.nan
        return np.concatenate([precision, iou[:, None]], axis=1)

    @cached_property
    def stakes(self) -> NDArray[np.float64]:
        labels = self._judgement.label_counts
        return np.stack([labels, labels, labels, np.ones_like(labels)], axis=-1)

    def label_counts(self, mask: Mask) -> NDArray[np.int64]:
        counts: NDArray[np.int64] = self._judgement.label_counts[mask].sum(axis=0).astype(np.int64)
        return counts

    def details(self, mask: Mask, classes: Sequence[str], *, hidden: bool) -> Details:
        return details(self._judgement, mask, class_rows_of(self._split, classes), hidden=hidden)

    def mistakes(self, classes: Sequence[str]) -> NDArray[np.float64]:
        """Missed labels plus false positives, at the working threshold."""
        tallies = self._judgement.tallies
        wrong = tallies["labels"] - tallies["found"] + tallies["false positives"]
        mistakes: NDArray[np.float64] = wrong[:, class_rows_of(self._split, classes)].sum(axis=1)
        return mistakes

    def shapes(self, row: int, classes: Sequence[str]) -> list[Shape]:
        """The labels, and the detections above the working threshold."""
        labels, detections = self._judgement.labels, self._judgement.detections
        class_rows = class_rows_of(self._split, classes)
        shapes = []
        for label in np.flatnonzero(labels.image_rows == row).tolist():
            if labels.class_rows[label] in class_rows:
                outcome = (
                    "crowd" if labels.crowd[label] else "found" if self._judgement.found[label] else "missed"
                )
                shapes.append(self._shape(labels, label, outcome, correct=outcome != "missed"))
        rows, kinds, _ = self._judgement.verdicts
        in_image = detections.image_rows[rows] == row
        for detection, kind in zip(rows[in_image], kinds[in_image], strict=True):
            if detections.class_rows[detection] in class_rows:
                outcome = Verdict(kind).name.lower().replace("_", " ")
                shapes.append(
                    self._shape(detections, detection, outcome, correct=kind not in FALSE_POSITIVES)
                )
        return shapes

    def _shape(self, objects: ObjectLabels | Detections, row: int, outcome: str, *, correct: bool) -> Shape:
        name = self._split.classes[objects.class_rows[row]].name
        x, y, width, height = objects.boxes[row].tolist()
        shape = Shape("box", [(x, y), (x + width, y + height)], name, "label", outcome, correct)
        if isinstance(objects, Detections):
            shape = shape._replace(source="prediction", score=float(objects.scores[row]))
        if objects.polygon_rows[row] >= 0:
            points = [(x, y) for x, y in objects.polygons[objects.polygon_rows[row]].tolist()]
            return shape._replace(kind="polygon", points=points)
        if objects.is_point[row]:
            return shape._replace(kind="point", points=[(x + width / 2, y + height / 2)])
        return shape._replace(kind="ellipse") if geometry_of(name) == "ellipse" else shape
