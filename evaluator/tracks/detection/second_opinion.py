"""The AP of boxes by pycocotools."""

from evaluator.coco_opinion import as_coco, pycocotools_aps
from evaluator.predictions.detections import Detections
from evaluator.scorecard_types import Scores
from evaluator.splits.object_labels import ObjectLabels
from evaluator.splits.split import Split
from evaluator.tracks.protocol import Mask


def pycocotools_scores(split: Split, detections: Detections, mask: Mask) -> dict[str, Scores]:
    labels = ObjectLabels(**split.labels)
    areas, found_areas = (objects.boxes[:, 2:].prod(axis=1) for objects in (labels, detections))
    truth = as_coco(split, mask, labels, bbox=labels.boxes, area=areas, iscrowd=labels.crowd.astype(int))
    found = as_coco(split, mask, detections, bbox=detections.boxes, area=found_areas, score=detections.scores)
    by_class = pycocotools_aps(truth, found, "bbox")
    return {known.name: scores for known, scores in zip(split.classes, by_class, strict=True)}
