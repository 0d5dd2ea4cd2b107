"""Both rule sets against full-size rasters, painted in the plainest way."""

import json

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose

from evaluator.splits.split import Catalogue
from evaluator.tracks.protocol import Upload
from tests.support.detection_cases import BALL, GOALPOST, ROBOT, TRACK, box, card_of, coco_labels

POINTS = {"ball": 2, "goalpost": 4, "robot": 2, "L-Intersection": 1}
IMAGES = 8


def random_case(rng):
    def vector(name, size, step):
        # A pixel's centre exactly on an ellipse is decided by rounding. Straight edges do meet centres here.
        nudge = 0.013 if name == "ball" else 0
        return (rng.integers(-20 / step, (size + 20) / step, (POINTS[name], 2)) * step + nudge).tolist()

    images, results = {}, []
    for image_id in range(1, IMAGES + 1):
        size = rng.choice([37, 64, 128, 200], 2)
        step = rng.choice([1, 0.5, 0.37])
        names = [*rng.choice(list(POINTS), 5).tolist(), *(POINTS if image_id == 1 else ())]
        annotations = [{"type": name, "in_image": True, "vector": vector(name, size, step)} for name in names]
        images[f"f{image_id}.png"] = {
            "id": image_id,
            "width": int(size[0]),
            "height": int(size[1]),
            "annotations": annotations,
        }
        for label in annotations + annotations:
            points = np.add(label["vector"], rng.integers(-6, 7, (1, 2)) * step)
            result = {"image_id": image_id, "category_id": list(POINTS).index(label["type"]) + 1}
            if len(points) != 2 and rng.random() < 0.5:
                result |= {"point": points[0].tolist()} if len(points) == 1 else {"polygon": points.tolist()}
            else:
                result["bbox"] = [*points.min(axis=0), *(np.ptp(points, axis=0) + 3 * step)]
            results.append(result | {"score": rng.choice([0.25, 0.26, 0.9])})
    return images, results


def paper_mask(name, width, height, points=None, bbox=None):
    xs, ys = np.meshgrid(np.arange(width) + 0.5, np.arange(height) + 0.5)
    if bbox is None and len(points) == 4:
        inside = np.zeros((height, width), bool)
        for (x0, y0), (x1, y1) in zip(points, np.roll(points, -1, axis=0), strict=True):
            if y0 != y1:
                inside ^= ((y0 <= ys) != (y1 <= ys)) & (xs < x0 + (ys - y0) * (x1 - x0) / (y1 - y0))
        return inside
    if bbox is None and len(points) == 1:
        sides = np.array([width, height]) * 0.05
        bbox = [*(points[0] - sides / 2), *sides]
    x, y, w, h = bbox or [*np.min(points, axis=0), *np.ptp(points, axis=0)]
    inside = (xs >= x) & (xs < x + w) & (ys >= y) & (ys < y + h)
    if name == "ball" and inside.any():
        inside &= ((xs - x - w / 2) / (w / 2)) ** 2 + ((ys - y - h / 2) / (h / 2)) ** 2 <= 1
    return inside


def script_mask(name, width, height, points=None, bbox=None):
    mask = np.zeros((height, width), np.uint8)
    if bbox:
        x, y, w, h = map(int, bbox)
        points = [[x, y], [x + w, y + h]]
    points = np.array(points).astype(np.int32)
    if len(points) == 4:
        return cv2.fillConvexPoly(mask, points, 1) > 0
    reach = [int(width * 0.03), int(height * 0.03)] if len(points) == 1 else 0
    return cv2.rectangle(mask, (points[0] - reach).tolist(), (points[-1] + reach).tolist(), 1, -1) > 0


def raster_iou(paint, name, image, results):
    size = image["width"], image["height"]
    labelled, predicted = np.zeros((2, *size[::-1]), bool)
    for label in image["annotations"]:
        if label["type"] == name:
            labelled |= paint(name, *size, label["vector"])
    for result in results:
        is_here = (result["image_id"], result["category_id"]) == (image["id"], list(POINTS).index(name) + 1)
        if is_here and result["score"] > 0.25:
            predicted |= paint(
                name, *size, result.get("polygon") or [result.get("point")], result.get("bbox")
            )
    either = (labelled | predicted).sum()
    return (labelled & predicted).sum() / either if either else 1


@pytest.mark.parametrize(("rules", "paint"), [("paper", paper_mask), ("torso-script", script_mask)])
@pytest.mark.parametrize("seed", range(12))
def test_iou_equals_a_plain_raster(tmp_path, seed, rules, paint):
    images, results = random_case(np.random.default_rng(seed))
    # A first image with every class joins each of the others, so that no class is without labels.
    weights = np.eye(IMAGES, dtype=np.float32)
    weights[0] = 1
    (tmp_path / "labels.json").write_text(json.dumps({"images": images}))
    (tmp_path / "results.json").write_text(json.dumps(results))
    split = TRACK.read_split(tmp_path / "labels.json").split
    upload = Upload(tmp_path / "results.json", "results.json")
    detections = TRACK.read_predictions(upload, Catalogue(split.images, split.classes))
    ours = TRACK.judge(split, detections, rules).figures(weights)[: len(POINTS), 3]
    expected = [[raster_iou(paint, name, image, results) for image in images.values()] for name in POINTS]
    assert_allclose(ours, np.array(expected) @ weights / weights.sum(axis=0), rtol=0, atol=1e-12)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rules", TRACK.rules)
@pytest.mark.parametrize("far", [1e5, 1e8])
def test_huge_and_far_off_shapes_cover_all_or_nothing(tmp_path, rules, far):
    last = 1 if rules == "torso-script" else 0
    labels = coco_labels([box(1, kind, [0, 0, 320 - last, 480]) for kind in (GOALPOST, ROBOT)], 2)
    corners = [[-far, -far], [far, -far], [far, far], [-far, far]]
    results = [
        box(1, ROBOT, [-far, -far, 2 * far, 2 * far]),
        {"image_id": 1, "category_id": GOALPOST, "polygon": corners},
        *(box(2, kind, [x, x, 50, 50]) for kind in (BALL, GOALPOST, ROBOT) for x in (-far, far)),
    ]
    classes = card_of(tmp_path, labels, results, rules=rules)["classes"]
    assert classes["robot"]["iou"] == classes["goalpost"]["iou"] == (0.5 + 1) / 2
