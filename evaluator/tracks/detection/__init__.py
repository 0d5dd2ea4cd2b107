"""Object detection: COCO's AP and TORSO-21's pixel IoU.

Methods import what they need when called, so that naming the track costs no import of numba.
"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from evaluator.errors import Refused
from evaluator.fingerprints import coarse_hashes
from evaluator.predictions.detections import Detections
from evaluator.splits.split import Catalogue, LocatedSplit, Split
from evaluator.tracks.protocol import Mask, Metric, Survey, Track, Upload

if TYPE_CHECKING:
    from evaluator.sandbox.model_side import ModelSide
    from evaluator.tracks.detection.outcomes import DetectionOutcomes


class DetectionTrack:
    name = "detection"
    title = "Object detection"
    unit = "image"
    metrics: tuple[Metric, ...] = (
        Metric("ap", "AP", "COCO's average precision, the mean over box overlaps from 0.50 to 0.95."),
        Metric("ap50", "AP50", "Average precision where a box must overlap its label by 0.50."),
        Metric("ap75", "AP75", "Average precision where a box must overlap its label by 0.75."),
        Metric(
            "iou",
            "IoU",
            "Overlap of labelled and predicted pixels (score above 0.25), averaged over images. "
            "An image with neither counts as 1, so even an empty file earns some.",
        ),
    )
    default_metric = "ap50"
    rules: tuple[str, ...] = ("paper", "torso-script")
    label_guide: tuple[str, ...] = (
        "Balls and robots are labelled with a box. A goalpost or a crossbar is labelled with its four "
        "corners, and AP uses the box around them.",
        "An L-, T- or X-intersection is a point. For scoring it becomes a box around that point, 5% of the "
        "image's width by 5% of its height. Penalty marks and the centre point count as X-intersections.",
        "Things off the field have no label, and neither have the feet of the robot that took the image. "
        "Blurred and partly concealed objects do count. Obstacles and the field's edge are not scored.",
    )
    example_prediction = (
        "[\n"
        '  {"image_id": "frame1.png", "category_id": 1, "bbox": [312.0, 240.5, 41.0, 40.0], "score": 0.97},\n'
        '  {"image_id": "frame1.png", "category_id": 3, "bbox": [88.0, 61.0, 95.5, 210.0], "score": 0.81}\n'
        "]\n"
    )

    @property
    def models(self) -> ModelSide:
        from evaluator.sandbox.image_models import ImageModels
        from evaluator.tracks.detection.answers import AnswerRecorder

        return ImageModels(AnswerRecorder)

    def read_split(self, path: Path) -> LocatedSplit:
        from evaluator.splits.label_files import read_labels

        return read_labels(path, self.name, self._build_split)

    def _build_split(self, document: Any) -> Split:
        from evaluator.splits.coco import coco_split
        from evaluator.splits.torso import torso_split

        match document:
            case {"images": dict(images)}:
                return torso_split(images, self.name)
            case {"images": list()}:
                return coco_split(document, self.name)
        raise Refused("it has no `images` at the top. Give TORSO-21's annotations.yaml or COCO labels.")

    def read_predictions(self, upload: Upload, catalogue: Catalogue) -> Detections:
        from evaluator.tracks.detection.reading import read_detections

        return read_detections(upload, catalogue)

    def no_predictions(self) -> Detections:
        rows = np.empty(0, np.int32)
        return Detections(rows, rows, np.empty((0, 4)), np.empty(0), np.empty(0, bool), rows)

    def judge(self, split: Split, predictions: Detections, rules: str) -> DetectionOutcomes:
        from evaluator.tracks.detection.outcomes import DetectionOutcomes

        return DetectionOutcomes(split, predictions, rules)

    def second_opinion(
        self, split: Split, predictions: Detections, mask: Mask
    ) -> dict[str, dict[str, float | None]]:
        from evaluator.tracks.detection.second_opinion import pycocotools_scores

        return pycocotools_scores(split, predictions, mask)

    def fingerprint(self, predictions: Detections) -> NDArray[np.uint64]:
        return coarse_hashes(predictions, predictions.boxes)

    def survey(self, split: Split, mask: Mask, grid: tuple[int, int]) -> Survey:
        from evaluator.tracks.detection.survey import survey

        return survey(split, mask, grid)

    def warm_up(self) -> None:
        from evaluator.scorecard import rehearse

        ball = {"type": "ball", "in_image": True, "vector": [[0, 0], [1, 1]]}
        split = self._build_split({"images": {"a": {"width": 1, "height": 1, "annotations": [ball]}}})
        rehearse(self, split, self.no_predictions())


TRACK: Track = DetectionTrack()
