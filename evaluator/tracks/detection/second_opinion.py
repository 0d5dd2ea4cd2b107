"""AP by pycocotools itself, which shares no scoring code with ours."""

import contextlib
import io
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from evaluator.predictions.detections import Detections
from evaluator.scorecard_types import Scores
from evaluator.splits.object_labels import ObjectLabels
from evaluator.splits.split import Split
from evaluator.tracks.protocol import Mask


def pycocotools_scores(split: Split, detections: Detections, mask: Mask) -> dict[str, Scores]:
    labels = ObjectLabels(**split.labels)
    with contextlib.redirect_stdout(io.StringIO()):
        evaluation = COCOeval(
            _as_coco(split, mask, labels, iscrowd=labels.crowd.astype(int)),
            _as_coco(split, mask, detections, score=detections.scores),
            "bbox",
        )
        settings = evaluation.params
        settings.areaRng, settings.areaRngLbl = settings.areaRng[:1], settings.areaRngLbl[:1]
        settings.maxDets = settings.maxDets[-1:]
        evaluation.evaluate()
        evaluation.accumulate()
    by_class = evaluation.eval["precision"][..., 0, 0].mean(axis=1).T
    return {
        known.name: {
            metric: None if value < 0 else float(value)
            for metric, value in (("ap", aps.mean()), ("ap50", aps[0]), ("ap75", aps[5]))
        }
        for known, aps in zip(split.classes, by_class, strict=True)
    }


def _as_coco(split: Split, mask: Mask, objects: ObjectLabels | Detections, **extra: NDArray[Any]) -> COCO:
    """Rows serve as ids: they are in the same order."""
    columns: dict[str, NDArray[Any]] = {
        "image_id": objects.image_rows,
        "category_id": objects.class_rows,
        "bbox": objects.boxes,
        **extra,
    }
    kept = mask[objects.image_rows]
    rows = zip(*(column[kept].tolist() for column in columns.values()), strict=True)
    annotations = [dict(zip(columns, row, strict=True)) for row in rows]
    for number, annotation in enumerate(annotations, 1):
        annotation.update(id=number, area=annotation["bbox"][2] * annotation["bbox"][3])
    coco = COCO()
    coco.dataset = {
        "images": [{"id": row} for row in np.flatnonzero(mask).tolist()],
        "categories": [{"id": row} for row in range(len(split.classes))],
        "annotations": annotations,
    }
    coco.createIndex()
    return coco
