"""Predictions of a made-up pose estimator, for demos and tests."""

from pathlib import Path
from typing import Any

import numpy as np

from evaluator.skeletons import mirrored_order
from evaluator.splits.keypoint_labels import KeypointLabels
from evaluator.tracks import get_track


def simulate_poses(labels_file: Path, *, skill: float, seed: int) -> list[dict[str, Any]]:
    """COCO keypoint results. `skill` runs from 0 to 1, which returns the labels."""
    split = get_track("pose").read_split(labels_file).split
    labels, rng, doubt = KeypointLabels(**split.labels), np.random.default_rng(seed), 1 - skill
    mirrored = mirrored_order(split.classes[0].keypoints)
    results = []
    for row in np.flatnonzero(~labels.ignored & (rng.random(len(labels.areas)) >= 0.3 * doubt)):
        seen, box = labels.visibility[row], labels.boxes[row]
        points = np.where(seen[:, None] > 0, labels.points[row], box[:2] + box[2:] / 2)
        if rng.random() < 0.3 * doubt:
            points = points[mirrored]
        unease = min(doubt * rng.gamma(4, 0.25), 1)
        # Hidden points are harder, and a well placed skeleton tends to have a high score.
        spreads = 4 * unease * labels.sigmas[labels.class_rows[row]] * np.where(seen == 2, 1, 2)
        points = rng.normal(points, (spreads * np.sqrt(labels.areas[row]))[:, None])
        found = [(points, 1 - 0.7 * unease)]
        if rng.random() < 0.4 * doubt:
            found.append((points + box[2:] * rng.normal(0, (1, 0.2)), rng.uniform(0.05, 0.7)))
        results += [
            {
                "image_id": int(split.images.ids[labels.image_rows[row]]),
                "category_id": split.classes[labels.class_rows[row]].id,
                "keypoints": [value for x, y in skeleton.round(2).tolist() for value in (x, y, 1)],
                "score": round(float(score), 4),
            }
            for skeleton, score in found
        ]
    return results
