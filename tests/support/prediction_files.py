"""One synthetic set of detections, written in each form that teams bring."""

import io
import json
import zipfile

import numpy as np
import yaml

from evaluator.splits.split import Catalogue, Images
from evaluator.splits.torso_classes import REALITY_CLASSES
from evaluator.tracks.detection.reading import read_detections
from evaluator.tracks.protocol import Upload

NAMES = ("pitch-a.png", "pitch-b.17.3.jpg", "pitch 12:30:01.png", "pitch-d.PNG")
IDS = (70001, 70020, 70300, 74000)
SIZES = ((640, 480), (320, 240), (800, 600), (640, 480))
CLASS_NAMES = [entry.name for entry in REALITY_CLASSES]


def catalogue_of(names=NAMES, ids=IDS, **options):
    widths, heights = np.array(SIZES[: len(names)], np.int32).T
    images = Images(np.array(ids), names, widths, heights, ({"Location": "secret-hall"},) * len(names))
    return Catalogue(images, REALITY_CLASSES, **options)


def sample_detections(count=40, seed=0):
    """Tuples of image row, class row, box and score, sorted by image. Quarters keep the sums exact."""
    random = np.random.default_rng(seed)
    return [
        (
            position * len(NAMES) // count,
            position % len(CLASS_NAMES),
            (random.integers(1, [800, 600, 400, 300]) / 4).tolist(),
            round(random.random(), 4),
        )
        for position in range(count)
    ]


def read(folder, content, catalogue=None, classes=None, name="sent"):
    """Reads bytes, text or JSON values from a path that must never show in a message."""
    if not isinstance(content, bytes):
        content = (content if isinstance(content, str) else json.dumps(content)).encode()
    path = folder / "stored-by-hash"
    path.write_bytes(content)
    return read_detections(Upload(path, name, classes), catalogue or catalogue_of())


def assert_same(found, detections, *, in_order=True):
    expected = np.array([(image, kind, *box, score) for image, kind, box, score in detections])
    actual = np.column_stack([found.image_rows, found.class_rows, found.boxes, found.scores])
    if not in_order:
        expected, actual = (rows[np.lexsort(rows[:, [6, 1, 0]].T)] for rows in (expected, actual))
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-9)


def zipped(files, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return packed.getvalue()


def stem(row):
    return NAMES[row].rpartition(".")[0]


def fractions(row, box):
    (x, y, w, h), (width, height) = box, SIZES[row]
    return [(x + w / 2) / width, (y + h / 2) / height, w / width, h / height]


def coco_results(detections, image=IDS.__getitem__, first_class=1):
    return [
        {"image_id": image(row), "category_id": kind + first_class, "bbox": box, "score": score}
        for row, kind, box, score in detections
    ]


def coco_document(detections):
    return {
        "images": [{"id": row, "file_name": f"val/{name}"} for row, name in enumerate(NAMES)],
        "annotations": coco_results(detections, image=int, first_class=0),
        "categories": [{"id": row, "name": name} for row, name in enumerate([*CLASS_NAMES, "never used"])],
    }


def table(detections, separator=",", header="image,class,x,y,width,height,score"):
    rows = [(NAMES[row], CLASS_NAMES[kind], *box, score) for row, kind, box, score in detections]
    return "".join(separator.join(map(str, row)) + "\n" for row in [header.split(","), *rows])


def yolo_files(detections, folder="labels/", number=int):
    files = {}
    for row, kind, box, score in detections:
        path = f"{folder}{stem(row)}.txt"
        line = " ".join(map(str, [number(kind), *fractions(row, box), score]))
        files[path] = f"{files.get(path, '')}{line}\n"
    return files


def darknet_valid_files(detections, image=stem, prefix="results/comp4_det_test_"):
    files = {f"{prefix}{name}.txt": "" for name in CLASS_NAMES}
    for row, kind, (x, y, w, h), score in detections:
        line = f"{image(row)} {score} {x + 1} {y + 1} {x + w + 1} {y + h + 1}\n"
        files[f"{prefix}{CLASS_NAMES[kind]}.txt"] += line
    return files


def darknet_json(detections, folder="data/"):
    """With the path unescaped, as darknet prints it."""
    frames = []
    for image, name in enumerate(NAMES):
        objects = [
            {
                "class_id": 0,
                "name": CLASS_NAMES[kind],
                "relative_coordinates": dict(
                    zip(("center_x", "center_y", "width", "height"), fractions(row, box), strict=True)
                ),
                "confidence": score,
            }
            for row, kind, box, score in detections
            if row == image
        ]
        frames.append(
            f'{{\n "frame_id":1, \n "filename":"{folder}{name}", \n "objects": {json.dumps(objects)} \n}}'
        )
    return "[\n" + ", \n".join(frames) + "\n]"


def torso_document(detections):
    unscored = [{"type": "ball", "in_image": False}, {"type": "Field_Edge", "vector": [[0, 0]] * 7}]
    images = {name: {"annotations": list(unscored)} for name in NAMES}
    for row, kind, (x, y, w, h), score in detections:
        label = {
            "type": CLASS_NAMES[kind],
            "in_image": True,
            "vector": [[x, y], [x + w, y + h]],
            "score": score,
        }
        images[NAMES[row]]["annotations"].append(label)
    return {"images": images}


def torso_yaml(detections):
    return yaml.safe_dump(torso_document(detections), sort_keys=False)
