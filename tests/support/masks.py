"""Small segmentation splits, and masks in the forms that teams send."""

import io
import json

import cv2
import numpy as np
from PIL import Image
from pycocotools import mask as coco

from tests.support.onnx_models import model_from_text
from tests.support.prediction_files import zipped

REAL_VALUES = np.array([0, 127, 255], np.uint8)
SIMULATION_COLOURS = np.array([(0, 0, 0), (204, 204, 204), (0, 255, 0)], np.uint8)
PAINT = np.array([(255, 0, 0), (0, 255, 0), (0, 0, 255)], np.uint8)
"""An image shows each pixel's class as its strongest channel."""
SETTINGS = 'colour = "rgb"\nscale = 255\nresize = "letterbox"\n'


def random_mask(rng, width=52, height=37):
    blocks = rng.choice(3, (rng.integers(1, 7), rng.integers(1, 7)), p=[0.3, 0.15, 0.55]).astype(np.uint8)
    values = cv2.resize(blocks, (width, height), interpolation=cv2.INTER_NEAREST)
    specks = rng.random(values.shape) < rng.choice([0, 0.01, 0.2])
    values[specks] = rng.integers(0, 3, specks.sum())
    return values


def random_masks(count, seed=0):
    rng = np.random.default_rng(seed)
    return {f"frame.{number}.png": random_mask(rng) for number in range(count)}


def png_of(pixels, **options):
    file = io.BytesIO()
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(file, "png", **options)
    return file.getvalue()


def zip_of(files):
    """By name, an array or a file's bytes."""
    return zipped({name: one if isinstance(one, bytes) else png_of(one) for name, one in files.items()})


def rle_of(plane):
    encoded = coco.encode(np.asfortranarray(plane, np.uint8))
    return {"size": encoded["size"], "counts": encoded["counts"].decode()}


def coco_results(masks):
    return [
        {"image_id": name, "category_id": number, "segmentation": rle_of(plane)}
        for name, values in masks.items()
        for number, plane in ((1, values > 0), (2, values == 1))
    ]


def write_mask_split(folder, masks):
    for part in ("images", "segmentations"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    images = {}
    for number, (name, values) in enumerate(masks.items()):
        (folder / "images" / name).write_bytes(png_of(PAINT[values]))
        (folder / "segmentations" / name).write_bytes(png_of(REAL_VALUES[values]))
        height, width = values.shape
        ball = {"type": "ball", "in_image": True, "vector": [[0, 0], [4, 4]]}
        metadata = {"League": ("SPL", "HL")[number % 2]}
        images[name] = {
            "id": 500 + number,
            "width": width,
            "height": height,
            "metadata": metadata,
            "annotations": [ball],
        }
    (folder / "annotations.yaml").write_text(json.dumps({"images": images}))
    return folder


def plain_ious(labels, predictions):
    """By class, the IoU as a mean over images and over all pixels."""
    scores = {}
    for name, plane_of in (("field", lambda values: values > 0), ("lines", lambda values: values == 1)):
        pairs = [
            (plane_of(values), plane_of(predictions.get(key, 0 * values))) for key, values in labels.items()
        ]
        both, either = np.array([((a & b).sum(), (a | b).sum()) for a, b in pairs]).T
        per_image = [part / whole if whole else 1 for part, whole in zip(both, either, strict=True)]
        scores[name, "iou"], scores[name, "pooled_iou"] = np.mean(per_image), both.sum() / either.sum()
    return scores


def ious_in(card):
    return {
        (name, key): scores[key] for name, scores in card["classes"].items() for key in ("iou", "pooled_iou")
    }


def paint_reader(
    body="out = Identity(image)", *, size=(64, 64), outputs="float[1,?,?,?] out", name="image", **weights
):
    """A graph whose input is already a score for each class."""
    return model_from_text(
        f"net (float[1,3,{size[1]},{size[0]}] {name}) => ({outputs}) {{ {body} }}", **weights
    )
