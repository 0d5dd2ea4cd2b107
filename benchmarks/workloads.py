"""Labels and simulated predictions of a chosen size, written as files that every contender can read."""

import argparse
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from evaluator.splits.object_labels import ObjectLabels
from evaluator.splits.split import Split
from evaluator.tracks import get_track

_USUAL_LABELS = Path(__file__).resolve().parents[2] / "shared/data/torso21/reality-test"


class Workload(NamedTuple):
    title: str
    labels_file: Path
    """In COCO's form."""
    predictions_file: Path


def torso_split(description: str | None) -> Split:
    return get_track("detection").read_split(torso_labels(description)).split


def torso_labels(description: str | None) -> Path:
    """The labels that the command line names. The sizes of the benchmarks assume TORSO-21's real test set."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--labels",
        type=Path,
        default=_USUAL_LABELS,
        required=not _USUAL_LABELS.is_dir(),
        help="annotations.yaml of TORSO-21's reality test set",
    )
    return Path(parser.parse_args().labels)


def write_workload(folder: Path, split: Split, detections: int, copies: int = 1) -> Workload:
    """`copies` repeats the split's images under new ids."""
    labels = _coco_labels(split, copies)
    workload = Workload(
        f"{detections:,} simulated detections on {len(labels['images']):,} images",
        folder / f"labels-{detections}.json",
        folder / f"predictions-{detections}.json",
    )
    workload.labels_file.write_bytes(msgspec.json.encode(labels))
    compact = msgspec.json.encode(_predictions(labels, detections))
    workload.predictions_file.write_bytes(msgspec.json.format(compact, indent=0))  # As json.dump spaces it.
    return workload


def _coco_labels(split: Split, copies: int) -> dict[str, list[dict[str, Any]]]:
    labels, listed = ObjectLabels(**split.labels), split.images
    images, annotations = [], []
    for copy in range(copies):
        ids = (listed.ids + copy * (listed.ids.max() + 1)).tolist()
        images += [
            {
                "id": ids[row],
                "file_name": f"{copy}-{name}",
                "width": int(listed.widths[row]),
                "height": int(listed.heights[row]),
                "metadata": listed.metadata[row],
            }
            for row, name in enumerate(listed.names)
        ]
        for row, box in enumerate(labels.boxes.tolist()):
            annotation = {
                "id": len(annotations) + 1,
                "image_id": ids[labels.image_rows[row]],
                "category_id": split.classes[labels.class_rows[row]].id,
                "bbox": box,
                "area": box[2] * box[3],
                "iscrowd": 0,
                "blurred": bool(labels.blurred[row]),
                "concealed": bool(labels.concealed[row]),
            }
            if labels.polygon_rows[row] >= 0:
                annotation["segmentation"] = [labels.polygons[labels.polygon_rows[row]].ravel().tolist()]
            annotations.append(annotation)
    categories = [{"id": known.id, "name": known.name} for known in split.classes]
    return {"images": images, "categories": categories, "annotations": annotations}


def _predictions(labels: dict[str, list[dict[str, Any]]], count: int) -> list[dict[str, Any]]:
    """A good detector: a confident box for most labels, then weak ones, near labels and anywhere."""
    rng = np.random.default_rng(0)
    annotations, images = labels["annotations"], labels["images"]
    strong = min(count, int(0.92 * len(annotations)))
    sources = np.append(
        rng.permutation(len(annotations))[:strong], rng.choice(len(annotations), count - strong)
    )
    boxes = np.array([annotation["bbox"] for annotation in annotations])[sources]
    image_ids = np.array([annotation["image_id"] for annotation in annotations])[sources]
    categories = np.array([annotation["category_id"] for annotation in annotations])[sources]
    is_strong = np.arange(count) < strong
    noise = rng.normal(size=(count, 4)) * np.where(is_strong, 0.07, 0.3)[:, None]
    boxes = np.hstack([boxes[:, :2] + noise[:, :2] * boxes[:, 2:], boxes[:, 2:] * np.exp(noise[:, 2:])])
    stray = np.flatnonzero(~is_strong & (rng.random(count) < 0.7))
    places = np.array([(image["id"], image["width"], image["height"]) for image in images])
    places = places[rng.choice(len(images), len(stray))]
    image_ids[stray], boxes[stray, :2] = places[:, 0], rng.random((len(stray), 2)) * places[:, 1:]
    scores = np.where(is_strong, rng.beta(5, 2, count), rng.beta(0.7, 9, count))
    order = np.lexsort((-scores, image_ids))
    columns = image_ids, categories, boxes.round(2), scores.round(5)
    return [
        {"image_id": image_id, "category_id": category, "bbox": box, "score": score}
        for image_id, category, box, score in zip(
            *(column[order].tolist() for column in columns), strict=True
        )
    ]
