"""AP by pycocotools itself, which shares no scoring code with ours."""

import contextlib
import io
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from evaluator.matching import Objects
from evaluator.scorecard_types import Scores
from evaluator.splits.split import Split
from evaluator.tracks.protocol import Mask


def as_coco(split: Split, mask: Mask, objects: Objects, **fields: NDArray[Any]) -> COCO:
    """The objects of the masked images. Rows serve as ids: they are in the same order."""
    columns: Mapping[str, NDArray[Any]] = {
        "id": np.arange(len(objects.image_rows)) + 1,
        "image_id": objects.image_rows,
        "category_id": objects.class_rows,
        **fields,
    }
    kept = mask[objects.image_rows]
    rows = zip(*(column[kept].tolist() for column in columns.values()), strict=True)
    coco = COCO()
    coco.dataset = {
        "images": [{"id": row} for row in np.flatnonzero(mask).tolist()],
        "categories": [{"id": row} for row in range(len(split.classes))],
        "annotations": [dict(zip(columns, row, strict=True)) for row in rows],
    }
    with contextlib.redirect_stdout(io.StringIO()):
        coco.createIndex()
    return coco


def pycocotools_aps(labels: COCO, predictions: COCO, kind: str, **settings: Any) -> list[Scores]:
    """By class. `kind` is its `iouType`, and `settings` replace its parameters."""
    evaluation = COCOeval(labels, predictions, kind)
    chosen = evaluation.params
    chosen.areaRng, chosen.areaRngLbl = chosen.areaRng[:1], chosen.areaRngLbl[:1]
    chosen.maxDets = chosen.maxDets[-1:]
    vars(chosen).update(settings)
    with contextlib.redirect_stdout(io.StringIO()):
        evaluation.evaluate()
        evaluation.accumulate()
    return [
        {
            metric: None if value < 0 else float(value)
            for metric, value in (("ap", aps.mean()), ("ap50", aps[0]), ("ap75", aps[5]))
        }
        for aps in evaluation.eval["precision"][..., 0, 0].mean(axis=1).T
    ]
