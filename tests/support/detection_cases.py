"""Small detection splits and predictions in COCO's form, and pycocotools' verdict on them."""

import contextlib
import copy
import io
import json

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from evaluator.scorecard import summarise
from evaluator.splits.split import Catalogue
from evaluator.tracks import get_track
from evaluator.tracks.protocol import Upload

TRACK = get_track("detection")
CLASSES = ("ball", "goalpost", "robot", "L-Intersection")
BALL, GOALPOST, ROBOT, CORNER = 1, 2, 3, 4


def coco_labels(annotations, images=1, metadata=lambda image_id: {}):
    """Images are numbered from 1."""
    return {
        "images": [
            {"id": at, "file_name": f"f{at}.png", "width": 640, "height": 480, "metadata": metadata(at)}
            for at in range(1, images + 1)
        ],
        "categories": [{"id": at, "name": name} for at, name in enumerate(CLASSES, 1)],
        "annotations": annotations,
    }


def box(image_id, category_id, bbox, **fields):
    return {"image_id": image_id, "category_id": category_id, "bbox": list(bbox), **fields}


def awkward_case(seed, *, ties=True, images=12):
    """Boxes on a coarse grid, so that overlaps tie and fall on thresholds. Goalposts have no labels."""
    rng = np.random.default_rng(seed)

    def random_box(classes):
        bbox = np.append(rng.integers(0, 4, 2), rng.integers(0, 11, 2)) * rng.choice([4, 4.1])
        return box(int(rng.integers(1, images + 1)), int(rng.choice(classes)), bbox.tolist())

    labels = [
        random_box([BALL, ROBOT, CORNER]) | {"iscrowd": int(rng.random() < 0.1)} for _ in range(8 * images)
    ]
    results = [random_box([BALL, GOALPOST, ROBOT]) for _ in range(10 * images)]
    results += [random_box([ROBOT]) | {"image_id": 1} for _ in range(130)]
    results += [
        box(label["image_id"], label["category_id"], np.add(label["bbox"], rng.integers(0, 3, 4)).tolist())
        for label in rng.choice(labels, 8 * images)
    ]
    results.append(box(2, BALL, [0, 0, 2e5, 2e5]))
    rng.shuffle(results)
    for result in results:
        result["score"] = round(rng.random(), 1 if ties else 15)
    document = coco_labels(labels, images, lambda at: {"League": "SPL" if at % 3 else "HSL"})
    rng.shuffle(document["images"])
    return document, results


def plausible_case(seed, images=120, metadata=lambda image_id: {}):
    """One label of each class in each image, and a detector that finds most of them."""
    rng = np.random.default_rng(seed)
    labels, results = [], []
    for image in range(1, images + 1):
        for category in (BALL, GOALPOST, ROBOT, CORNER):
            bbox = np.array([140 * category - 100, rng.uniform(50, 300), *rng.uniform(20, 110, 2)])
            labels.append(box(image, category, bbox.tolist(), blurred=bool(rng.random() < 0.4)))
            for noise, score in ((2, rng.beta(5, 2)), (12, rng.beta(1, 4))):
                results.append(box(image, category, np.abs(rng.normal(bbox, noise)).tolist(), score=score))
    return coco_labels(labels, images, metadata), results


def read_case(folder, labels, results):
    """Through real files."""
    (folder / "labels.json").write_text(json.dumps(labels))
    (folder / "results.json").write_text(json.dumps(results))
    split = TRACK.read_split(folder / "labels.json").split
    upload = Upload(folder / "results.json", "results.json")
    return split, TRACK.read_predictions(upload, Catalogue(split.images, split.classes))


def summary_of(folder, labels, results, *, mask=None, hidden=False, rules="paper", classes=None):
    split, detections = read_case(folder, labels, results)
    mask = np.ones(len(split.images), bool) if mask is None else mask
    outcomes = TRACK.judge(split, detections, rules)
    return summarise(TRACK, split, outcomes, mask, classes=classes, rules=rules, hidden=hidden)


def card_of(folder, labels, results, **options):
    return summary_of(folder, labels, results, **options).scorecard


def pycocotools_precision(labels, results, image_ids=None):
    """By overlap, recall and class, with pycocotools' default settings. NaN without labels."""
    truth = COCO()
    truth.dataset = copy.deepcopy(labels) | {"info": {}}
    for number, label in enumerate(truth.dataset["annotations"], 1):
        label.update(id=number, area=label["bbox"][2] * label["bbox"][3], iscrowd=label.get("iscrowd", 0))
    with contextlib.redirect_stdout(io.StringIO()):
        truth.createIndex()
        evaluation = COCOeval(truth, truth.loadRes(copy.deepcopy(results)), "bbox")
        evaluation.params.imgIds = image_ids or evaluation.params.imgIds
        evaluation.evaluate()
        evaluation.accumulate()
    precision = evaluation.eval["precision"][..., 0, -1]
    return np.where(precision < 0, np.nan, precision)


def pycocotools_aps(labels, results, image_ids=None):
    """AP, AP50 and AP75, a row per class."""
    by_overlap = pycocotools_precision(labels, results, image_ids).mean(axis=1)
    return np.column_stack([by_overlap.mean(axis=0), by_overlap[0], by_overlap[5]])


def aps_of(classes):
    return np.array([[scores[key] for key in ("ap", "ap50", "ap75")] for scores in classes.values()], float)
