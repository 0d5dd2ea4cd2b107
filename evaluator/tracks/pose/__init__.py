"""Robot pose: COCO's keypoint AP, and the share of correct keypoints.

Methods import what they need when called, so that naming the track costs no import of numba.
"""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from evaluator.errors import Refused
from evaluator.fingerprints import coarse_hashes
from evaluator.splits.split import Catalogue, LocatedSplit, Split
from evaluator.tracks.pose.poses import Poses
from evaluator.tracks.protocol import Mask, Metric, Track, Upload

if TYPE_CHECKING:
    from evaluator.sandbox.model_side import ModelSide
    from evaluator.scorecard_types import Scores
    from evaluator.tracks.pose.outcomes import PoseOutcomes


class PoseTrack:
    name = "pose"
    title = "Robot pose"
    unit = "image"
    metrics: tuple[Metric, ...] = (
        Metric(
            "ap", "AP", "COCO's keypoint AP, the mean over keypoint similarities (OKS) from 0.50 to 0.95."
        ),
        Metric("ap50", "AP50", "Average precision where a skeleton needs an OKS of 0.50 with its label."),
        Metric("ap75", "AP75", "Average precision where a skeleton needs an OKS of 0.75 with its label."),
        Metric(
            "pck",
            "PCK",
            "The share of labelled keypoints that are placed within 0.2 of the diagonal of their robot's "
            "box. Those of a missed robot count as wrong, and false positives cost nothing.",
        ),
    )
    default_metric = "ap"
    rules: tuple[str, ...] = ("coco",)
    label_guide: tuple[str, ...] = (
        "Each robot is labelled with a box and its keypoints. images.json lists them in the order that "
        "predictions must keep. Left and right are the robot's own.",
        "A hidden keypoint counts where it is labelled. One without a label does not count, wherever it is "
        "predicted. A skeleton on a crowd, or on a robot that has no keypoints, is neither right nor wrong.",
        "Give x, y and a third value, which is not read, for every keypoint. The best 20 skeletons of each "
        "image and class count. The example has a skeleton of three points.",
    )
    example_prediction = (
        "[\n"
        '  {"image_id": "frame1.png", "category_id": 1, "score": 0.97,\n'
        '   "keypoints": [312.0, 140.5, 1, 310.2, 171.0, 1, 281.4, 176.8, 1]}\n'
        "]\n"
    )

    @property
    def models(self) -> ModelSide:
        from evaluator.sandbox.image_models import ImageModels
        from evaluator.tracks.pose.answers import PoseRecorder

        return ImageModels(PoseRecorder)

    def read_split(self, path: Path) -> LocatedSplit:
        from evaluator.splits.label_files import read_labels

        return read_labels(path, self.name, self._build_split)

    def _build_split(self, document: Any) -> Split:
        from evaluator.splits.keypoint_labels import keypoint_split

        match document:
            case {"images": list()}:
                return keypoint_split(document, self.name)
        raise Refused("it has no list of `images` at the top. Give COCO keypoint labels.")

    def read_predictions(self, upload: Upload, catalogue: Catalogue) -> Poses:
        from evaluator.tracks.pose.reading import read_poses

        return read_poses(upload, catalogue)

    def no_predictions(self) -> Poses:
        rows = np.empty(0, np.int32)
        return Poses(rows, rows, np.empty((0, 1, 2)), np.empty(0))

    def judge(self, split: Split, predictions: Poses, rules: str) -> PoseOutcomes:
        from evaluator.tracks.pose.outcomes import PoseOutcomes

        if not len(predictions):
            predictions = replace(predictions, points=np.empty((0, len(split.classes[0].keypoints), 2)))
        return PoseOutcomes(split, predictions)

    def second_opinion(self, split: Split, predictions: Poses, mask: Mask) -> dict[str, Scores]:
        from evaluator.tracks.pose.second_opinion import pycocotools_scores

        return pycocotools_scores(split, predictions, mask)

    def fingerprint(self, predictions: Poses) -> NDArray[np.uint64]:
        """By each skeleton's box: with all its points in the hash, any jitter would change it."""
        points = predictions.points
        return coarse_hashes(predictions, np.hstack([points.min(axis=1), points.max(axis=1)]))

    def warm_up(self) -> None:
        from evaluator.scorecard import rehearse

        split = self._build_split(
            {
                "images": [{"id": 1, "width": 1, "height": 1}],
                "categories": [{"id": 1, "name": "robot", "keypoints": ["head"], "sigmas": [0.1]}],
                "annotations": [
                    {"image_id": 1, "category_id": 1, "bbox": [0, 0, 1, 1], "keypoints": [0, 0, 2]}
                ],
            }
        )
        rehearse(self, split, self.no_predictions())


TRACK: Track = PoseTrack()
