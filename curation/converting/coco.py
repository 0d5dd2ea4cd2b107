"""COCO labels with the benchmark's own boxes. Keys of our own carry what COCO has no place for."""

import math
from typing import Any

from curation.torso_file import (
    TYPES,
    Entries,
    Entry,
    TorsoFile,
    annotations_of,
    further_keys,
    new_annotation,
    with_absences,
)
from evaluator.errors import Refused
from evaluator.splits.coco import coco_labels
from evaluator.splits.label_files import as_record
from evaluator.splits.torso import ImageRecord, label_of
from evaluator.splits.torso_classes import OTHER_NAMES, POINT_BOX_FRACTION, SIMULATION_CLASSES, UNSCORED_TYPES
from evaluator.splits.torso_geometry import Outline, Point, outline_of
from evaluator.text import quoted

_SAME_PIXELS = 0.011
"""Tools round coordinates to two decimals."""


def to_coco(labels: TorsoFile) -> dict[str, Any]:
    split = labels.labelled().split
    images: list[Entry] = []
    annotations: list[Entry] = []
    for name, image_id in zip(split.images.names, split.images.ids.tolist(), strict=True):
        entry = labels.entries[name]
        image = as_record(entry, ImageRecord, name)
        unscored = []
        for annotation, written in annotations_of(name, entry):
            if annotation.in_image and annotation.kind not in UNSCORED_TYPES:
                label = label_of(annotation, image, 0)
                annotations.append(
                    {
                        "id": len(annotations) + 1,
                        "image_id": image_id,
                        "category_id": SIMULATION_CLASSES[label.class_row].id,
                        **_shape(label.outline),
                        "blurred": label.blurred,
                        "concealed": label.concealed,
                        **_if_any(attributes=further_keys(written)),
                    }
                )
            elif annotation.vector is not None or annotation.kind in UNSCORED_TYPES:
                unscored.append(written)
        record = {"id": image_id, "file_name": name, "width": image.width, "height": image.height}
        images.append(record | _if_any(metadata=image.metadata, unscored=unscored))
    categories = [{"id": known.id, "name": known.name} for known in split.classes]
    return {"info": {}, "categories": categories, "images": images, "annotations": annotations}


def _shape(outline: Outline) -> Entry:
    polygons = [[value for point in outline.polygon for value in point]] if outline.polygon else []
    area = outline.box[2] * outline.box[3]
    return {"bbox": outline.box, "area": area, "iscrowd": 0, "segmentation": polygons}


def _if_any(**values: Any) -> Entry:
    return {key: value for key, value in values.items() if value}


def from_coco(document: dict[str, Any]) -> Entries:
    """A refusal lacks the file's name."""
    images, classes, labels = coco_labels(document)
    kinds = [TYPES.get(OTHER_NAMES.get(name := known.name.casefold(), name)) for known in classes]
    sizes = list(zip(images.widths.tolist(), images.heights.tolist(), strict=True))
    found: list[list[Entry]] = [[] for _ in sizes]
    for position, (label, written) in enumerate(zip(labels, document["annotations"], strict=True)):
        kind = kinds[label.class_row]
        if kind is None or label.crowd:
            what = "a crowd" if kind else f"of the class {quoted(classes[label.class_row].name)}"
            raise Refused(
                f"annotations[{position}] is {what}, which TORSO-21 does not have. Change or remove it. "
                f"The classes are: {', '.join(TYPES.values())}."
            )
        points = _points(kind, label.outline, *sizes[label.image_row])
        further = as_record(written.get("attributes") or {}, Entry, f"annotations[{position}].attributes")
        annotation = new_annotation(kind, points, label.blurred, label.concealed)
        found[label.image_row].append(annotation | further_keys(further))
    written_images = {as_record(image["id"], int, "images"): image for image in document["images"]}
    entries = {}
    for name, image_id, size, own in zip(images.names, images.ids.tolist(), sizes, found, strict=True):
        image = written_images[image_id]
        own = with_absences(own, filter(None, kinds))
        own += as_record(image.get("unscored") or [], list[Entry], f"image {quoted(name)}, `unscored`")
        entries[name] = {"id": image_id, "width": size[0], "height": size[1], "annotations": own}
        entries[name] |= _if_any(metadata=image.get("metadata"))
    return entries


def _points(kind: str, outline: Outline, width: int, height: int) -> list[Point]:
    """A point or a polygon only where that gives the same box for AP. Otherwise the box's corners."""
    x, y, across, down = outline.box
    if outline.is_point and _same((across, down), (POINT_BOX_FRACTION * width, POINT_BOX_FRACTION * height)):
        return [(x + across / 2, y + down / 2)]
    if outline.polygon and _same(outline_of(kind, outline.polygon, width, height).box, outline.box):
        return list(outline.polygon)
    return [(x, y), (x + across, y + down)]


def _same(first: tuple[float, ...], second: tuple[float, ...]) -> bool:
    return all(math.isclose(a, b, abs_tol=_SAME_PIXELS) for a, b in zip(first, second, strict=True))
