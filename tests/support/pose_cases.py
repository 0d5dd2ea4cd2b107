"""Random COCO keypoint labels and results, and the ways to score them."""

import contextlib
import copy
import io
import json

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from evaluator.scorecard import summarise
from evaluator.skeletons import NAO_KEYPOINTS, NAO_SIGMAS
from evaluator.splits.split import Catalogue
from evaluator.tracks.pose import PoseTrack
from evaluator.tracks.protocol import Upload
from tests.support.onnx_models import model_from_text

TRACK = PoseTrack()
SIX = ("head", "trunk", "right_hand", "left_hand", "right_foot", "left_foot")
SIX_SIGMAS = (0.03, 0.1, 0.06, 0.06, 0.09, 0.09)
FRAMES = 'colour = "rgb"\nscale = 255\nresize = "letterbox"\n'


def category(count, id=1, name="robot"):
    """The NAO's goes without sigmas, to take the default."""
    if count == 18:
        return {"id": id, "name": name, "keypoints": list(NAO_KEYPOINTS)}
    return {"id": id, "name": name, "keypoints": list(SIX), "sigmas": list(SIX_SIGMAS)}


def triples(points, flags=2):
    return np.column_stack([points, np.broadcast_to(flags, len(points))]).ravel().tolist()


def label(image_id, points, flags=2, box=(100, 100, 60, 80), **more):
    return {
        "image_id": image_id,
        "category_id": 1,
        "bbox": list(box),
        "keypoints": triples(points, flags),
        **more,
    }


def result(image_id, points, score=0.9, **more):
    return {"image_id": image_id, "category_id": 1, "keypoints": triples(points, 1), "score": score, **more}


def document(annotations, count=6, images=1, categories=None):
    return {
        "images": [
            {"id": id, "file_name": f"frame{id}.png", "width": 640, "height": 480}
            for id in range(1, images + 1)
        ],
        "categories": categories or [category(count)],
        "annotations": [{"id": number, **one} for number, one in enumerate(annotations, 1)],
    }


def random_case(seed, count, images=12):
    """Unlabelled points, objects with none, crowds, twins, tied scores and over 20 results in an image."""
    rng = np.random.default_rng(seed)
    labels, results = [], []
    for image in range(1, images + 1):
        for _ in range(rng.integers(5)):
            corner, size = rng.integers(0, 120, 2), rng.integers(30, 160, 2)
            points = corner + rng.integers(0, size, (count, 2))
            flags = rng.choice(3, count, p=(0.3, 0.2, 0.5)) * (rng.random() > 0.2)
            own = {"category_id": int(rng.choice([1, 1, 3]))}
            made = label(
                image, points * (flags > 0)[:, None], flags, (*corner.tolist(), *size.tolist()), **own
            )
            made |= {"area": float(size.prod() * rng.uniform(0.3, 1)), "iscrowd": int(rng.random() < 0.15)}
            made["num_keypoints"] = int(np.count_nonzero(flags))
            labels += [made] * (1 + (rng.random() < 0.15))
            for _ in range(rng.choice([0, 1, 2, 3, 24], p=(0.1, 0.4, 0.2, 0.2, 0.1))):
                # With points that are exact or far off, similarities land right on the thresholds.
                off = 900 * (rng.random((count, 1)) < 0.3) if rng.random() < 0.3 else 0
                noise = off if np.any(off) else rng.normal(0, rng.uniform(0, 12), (count, 2))
                results.append(result(image, points + noise, round(rng.random(), 1), **own))
        results.append(result(image, rng.uniform(0, 480, (count, 2)), round(rng.random(), 1)))
    categories = [category(count), category(count, 3, "referee")]
    order = rng.permutation(len(results))
    return document(labels, count, images, categories), [results[at] for at in order]


def pycocotools_aps(labels, results):
    """AP, AP50 and AP75 by class, with its default settings. NaN without labels."""
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO()
        truth.dataset = {"info": {}, **copy.deepcopy(labels)}
        truth.createIndex()
        evaluation = COCOeval(truth, truth.loadRes(copy.deepcopy(results)), "keypoints")
        evaluation.params.kpt_oks_sigmas = np.array(labels["categories"][0].get("sigmas", NAO_SIGMAS))
        evaluation.evaluate()
        evaluation.accumulate()
    aps = evaluation.eval["precision"][..., 0, 0].mean(axis=1).T
    return np.where(aps[:, :1] < 0, np.nan, np.column_stack([aps.mean(axis=1), aps[:, 0], aps[:, 5]]))


def split_of(folder, labels):
    (folder / "labels.json").write_text(json.dumps(labels))
    return TRACK.read_split(folder / "labels.json").split


def read(folder, split, content, name="poses.json", classes=None):
    data = content if isinstance(content, bytes) else json.dumps(content).encode()
    (folder / name).write_bytes(data)
    return TRACK.read_predictions(
        Upload(folder / name, name, classes), Catalogue(split.images, split.classes)
    )


def judged(folder, labels, results):
    split = split_of(folder, labels)
    return split, TRACK.judge(split, read(folder, split, results), "coco")


def card_of(folder, labels, results, *, hidden=False, mask=None):
    split, outcomes = judged(folder, labels, results)
    mask = np.ones(len(split.images), bool) if mask is None else mask
    return summarise(TRACK, split, outcomes, mask, rules="coco", hidden=hidden).scorecard


def constant_model(metadata=None, **outputs):
    """A graph that takes frames of 160 by 128, and gives these arrays whatever they show."""
    declared = ", ".join(f"float[] {name}" for name in outputs)
    body = " ".join(f"{name} = Identity({name}_)" for name in outputs)
    arrays = {f"{name}_": np.array(value, np.float32) for name, value in outputs.items()}
    text = f"g (float[1, 3, 128, 160] x) => ({declared}) {{ {body} }}"
    return model_from_text(text, metadata=metadata, **arrays)
