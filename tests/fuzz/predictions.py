"""Prediction files of each track, from their bytes to their scores."""

import gzip
import json

import numpy as np
from PIL import Image

from evaluator.tracks import get_track
from evaluator.tracks.protocol import Upload
from tests.fuzz.bundles import bundle, packed
from tests.fuzz.scores import check_upload
from tests.fuzz.target import Target
from tests.support import class_folders, masks, pose_cases
from tests.support import prediction_files as forms


def as_json(value):
    return json.dumps(value).encode()


def _detection(folder):
    found = forms.sample_detections(4)
    images = forms.torso_document(found)["images"]
    for name, number, (width, height) in zip(forms.NAMES, forms.IDS, forms.SIZES, strict=True):
        ball = {"type": "ball", "in_image": True, "vector": [[5, 5], [50, 50]]}
        images[name] = {"id": number, "width": width, "height": height, "annotations": [ball]}
    (folder / "annotations.yaml").write_bytes(as_json({"images": images}))
    shapes = [
        {"image_id": forms.IDS[0], "category_id": 4, "point": [9, 9], "score": 1},
        {"image_id": forms.IDS[0], "category_id": 2, "polygon": [[1, 1], [9, 1], [9, 9], [1, 9]], "score": 1},
    ]
    names = "\n".join(forms.CLASS_NAMES)
    return get_track("detection").read_split(folder).split, [
        as_json(forms.coco_results(found) + shapes),
        as_json(forms.coco_document(found)),
        b"\n".join(map(as_json, forms.coco_results(found, forms.stem))),
        forms.table(found).encode(),
        forms.table(found, ";").encode("utf-16"),
        gzip.compress(forms.table(found, "\t").encode()),
        forms.darknet_json(found).encode(),
        forms.torso_yaml(found).encode(),
        forms.zipped(forms.yolo_files(found)),
        bundle(forms.yolo_files(found) | {"classes.txt": names}),
        bundle(forms.yolo_files(found) | {"data.yaml": f"names: {forms.CLASS_NAMES}"}),
        bundle(forms.darknet_valid_files(found)),
    ]


def _segmentation(folder):
    labels = masks.random_masks(2)
    pngs = {name: masks.png_of(values) for name, values in labels.items()}
    first = labels["frame.0.png"]
    palette = Image.fromarray(first)
    palette.putpalette(masks.SIMULATION_COLOURS.tobytes())
    runs = {"size": list(first.shape), "counts": [100, first.size - 100]}
    return get_track("segmentation").read_split(masks.write_mask_split(folder, labels)).split, [
        masks.zip_of(pngs),
        bundle(pngs),
        *(
            bundle({"frame.0.png": masks.png_of(pixels)})
            for pixels in (masks.REAL_VALUES[first], masks.SIMULATION_COLOURS[first], palette)
        ),
        as_json(masks.coco_results(labels)),
        as_json([{"image_id": 500, "category_id": 1, "segmentation": runs}]),
    ]


def _pose(folder):
    points = np.arange(12).reshape(6, 2) * 20 + 30
    results = [pose_cases.result(image, points) for image in (1, 2)]
    columns = ["image", "score", *(f"{name}_{axis}" for name in pose_cases.SIX for axis in "xy")]
    row = ["frame1.png", 0.5, *points.ravel()]
    line = [0, 0.5, 0.5, 0.1, 0.1, *pose_cases.triples(points / 500, 0.9), 0.5]
    return pose_cases.split_of(folder, pose_cases.document([pose_cases.label(1, points)], images=2)), [
        as_json(results),
        as_json(pose_cases.document(results, images=2)),
        "\n".join(",".join(map(str, cells)) for cells in (columns, row)).encode(),
        bundle({"labels/frame1.txt": " ".join(map(str, line))}),
    ]


def _classified(split):
    (one, *_, other), name = split.images.paths, split.classes[0].name
    shares = {known.name: 1 / len(split.classes) for known in split.classes}
    return split, [
        f"image,class,score\n{one},{name},0.7\n{other},1,0.6\n".encode(),
        f"image;{';'.join(shares)}\n{one};{';'.join(map(str, shares.values()))}\n".encode(),
        as_json([{"file_name": one, "class": name, "score": 0.7}, {"image": other, "class": 1, "score": 1}]),
        as_json({"predictions": [{"image": one, "scores": [*shares.values()]}]}),
        as_json({one: shares, other: [*shares.values()]}),
    ]


CASES = {
    "detection": _detection,
    "segmentation": _segmentation,
    "pose": _pose,
    "gesture": lambda folder: _classified(class_folders.split_of(class_folders.write_gestures(folder))),
    "action": lambda folder: _classified(class_folders.split_of(class_folders.write_clips(folder), "action")),
}
"""By track, a small split and a file of each form for it."""


def target(track, folder):
    split, seeds = CASES[track](folder)
    packages = "predictions", "classification", f"tracks/{track}"

    def read(data):
        (folder / "upload").write_bytes(packed(data, forms.zipped))
        check_upload(split, Upload(folder / "upload", "upload"))

    return Target(seeds, read, [f"evaluator/{package}/*.py" for package in packages])
