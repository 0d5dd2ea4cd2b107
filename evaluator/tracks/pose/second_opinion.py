"""The AP of skeletons by pycocotools."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from evaluator.coco_opinion import as_coco, pycocotools_aps
from evaluator.scorecard_types import Scores
from evaluator.splits.keypoint_labels import KeypointLabels
from evaluator.splits.split import Split
from evaluator.tracks.pose.poses import Poses
from evaluator.tracks.protocol import Mask


def pycocotools_scores(split: Split, poses: Poses, mask: Mask) -> dict[str, Scores]:
    labels = KeypointLabels(**split.labels)
    truth = as_coco(
        split,
        mask,
        labels,
        keypoints=_triples(labels.points, labels.visibility),
        num_keypoints=np.count_nonzero(labels.visibility, axis=1),
        bbox=labels.boxes,
        area=labels.areas,
        iscrowd=labels.crowd.astype(int),
    )
    keypoints = _triples(poses.points, np.ones(poses.points.shape[:2]))
    areas = np.ptp(poses.points, axis=1).prod(axis=1)
    found = as_coco(split, mask, poses, keypoints=keypoints, area=areas, score=poses.scores)
    # It knows only one set of sigmas at a time.
    return {
        known.name: pycocotools_aps(truth, found, "keypoints", catIds=[row], kpt_oks_sigmas=sigmas)[0]
        for row, (known, sigmas) in enumerate(zip(split.classes, labels.sigmas, strict=True))
    }


def _triples(points: NDArray[np.float64], flags: NDArray[Any]) -> NDArray[np.float64]:
    return np.dstack([points, flags]).reshape(len(points), 3 * points.shape[1])
