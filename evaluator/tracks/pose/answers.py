"""From a model's answers to an ordinary file of COCO keypoint results, in each image's own pixels."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from evaluator.byte_sizes import MEGABYTE
from evaluator.predictions.limits import MAX_DETECTIONS, MAX_UNPACKED_BYTES
from evaluator.sandbox.coordinates import CoordinateWatch
from evaluator.sandbox.failures import ModelFailed
from evaluator.sandbox.model_side import PackedArray, Placement, write_json_list
from evaluator.splits.split import Images, ObjectClass
from evaluator.tracks.pose.poses import FARTHEST, MOST_PER_IMAGE

_MOST_BYTES = MAX_UNPACKED_BYTES - 16 * MEGABYTE


class _Answer(msgspec.Struct):
    keypoints: PackedArray | list[list[list[float]]]
    scores: PackedArray | list[float]
    classes: PackedArray | list[float] | None = None


class PoseRecorder:
    def __init__(self, images: Images, classes: Sequence[ObjectClass]) -> None:
        self._images, self._classes = images, classes
        self._encoded: dict[int, bytes] = {}
        self._count = self._size = 0
        self._watch = CoordinateWatch()

    def add(self, row: int, answer: bytes, placement: Placement) -> None:
        points, scores, positions = self._checked(msgspec.json.decode(answer, type=_Answer))
        self._watch.see(points[scores != 0])
        best = np.argsort(-scores, kind="stable")
        kept = [at for own in np.unique(positions) for at in best[positions[best] == own][:MOST_PER_IMAGE]]
        size = np.array([self._images.widths[row], self._images.heights[row]])
        moved = (points[kept].clip(-FARTHEST, FARTHEST) - placement[:2]) * (size / placement[2:])
        # Finer digits mean nothing, and would double the file.
        triples = np.dstack([moved.clip(-FARTHEST, FARTHEST).round(3), np.ones(moved.shape[:2])])
        results = [
            {
                "image_id": int(self._images.ids[row]),
                "category_id": self._classes[int(positions[at])].id,
                "keypoints": skeleton.ravel().tolist(),
                "score": float(scores[at]),
            }
            for at, skeleton in zip(kept, triples, strict=True)
        ]
        self._encoded[row] = msgspec.json.encode(results)
        self._count, self._size = self._count + len(results), self._size + len(self._encoded[row])
        if self._count > MAX_DETECTIONS or self._size > _MOST_BYTES:
            raise ModelFailed("output_size", "The run's skeletons do not fit into a file. Drop the weakest.")

    def write(self, path: Path) -> None:
        self._watch.conclude()
        write_json_list(path, (self._encoded[row] for row in sorted(self._encoded)))

    def _checked(self, answer: _Answer) -> tuple[NDArray[np.float64], ...]:
        count = len(self._classes[0].keypoints)
        points, scores = _as_array(answer.keypoints), _as_array(answer.scores)
        if points.size and points.shape[1:] not in ((count, 2), (count, 3)):
            raise ValueError(
                f"`keypoints` has the shape {list(points.shape)}, but needs x and y of {count} points "
                "for each skeleton"
            )
        points = points[..., :2] if points.size else np.empty((0, count, 2))
        if answer.classes is None and len(self._classes) > 1 and len(points):
            raise ValueError("it needs `classes`, since the split has several")
        positions = np.zeros(len(points)) if answer.classes is None else _as_array(answer.classes)
        if not scores.shape == positions.shape == (len(points),):
            raise ValueError("`scores` and `classes` need one value for each skeleton")
        if not (np.isfinite(points).all() and np.isfinite(scores).all()):
            raise ValueError("a number is not finite")
        if not np.isin(positions, np.arange(len(self._classes))).all():
            raise ValueError(
                f"`classes` are positions in the setup's list, from 0 to {len(self._classes) - 1}"
            )
        return points, scores, positions


def _as_array(values: PackedArray | list[Any]) -> NDArray[np.float64]:
    if isinstance(values, PackedArray):
        return values.unpack().astype(float)
    try:
        return np.array(values, float)
    except ValueError:
        raise ValueError("the lists in `keypoints` differ in length") from None
