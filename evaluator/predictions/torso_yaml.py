"""TORSO-21's own label file, with a `score` for each label."""

from functools import partial
from typing import Any

import msgspec
import numpy as np

from evaluator.bounded_yaml import load_yaml
from evaluator.byte_sizes import MEGABYTE
from evaluator.errors import Refused
from evaluator.predictions import fields
from evaluator.predictions.class_names import is_never_scored
from evaluator.predictions.draft import Batch, Draft, Outline, score_column
from evaluator.predictions.limits import MAX_YAML_BYTES, MAX_YAML_COLLECTIONS, MAX_YAML_SEPARATORS
from evaluator.predictions.references import Reference
from evaluator.splits.torso_geometry import Point
from evaluator.text import printable

_SYNONYMS = {"type": ("type",), "vector": ("vector",), "in_image": ("inimage",), "score": fields.SCORE}


class _Annotation(msgspec.Struct, gc=False):
    type: Reference
    in_image: bool = True
    vector: list[Any] = []
    score: float | None = None


class _Image(msgspec.Struct, gc=False):
    annotations: list[dict[str, Any]] | None
    width: float | None = None
    height: float | None = None


def read_torso_yaml(data: bytes, name: str) -> Draft:
    draft = Draft(name)
    images: list[Reference] = []
    labels: list[_Annotation] = []
    places: list[tuple[int, int]] = []
    spellings: dict[tuple[str, ...], dict[str, str]] = {}
    for number, (key, entry) in enumerate(_images(data, name).items(), start=1):
        reference = key if type(key) is int else str(key)
        image = _converted(entry or {"annotations": None}, _Image, f"{name}, image {number:,}")
        draft.image_sizes[reference] = (image.width or 0, image.height or 0)
        for position, sent in enumerate(image.annotations or (), start=1):
            keys = tuple(sent)
            if keys not in spellings:
                spellings[keys] = fields.match_fields(keys, _SYNONYMS)
            place = _place(name, [(number, position)], 0)
            label = _converted(
                {field: sent[key] for field, key in spellings[keys].items()}, _Annotation, place
            )
            if label.in_image and not is_never_scored(label.type):
                label.vector = _points(label.vector, place)
                images.append(reference)
                labels.append(label)
                places.append((number, position))
    corners = np.array([(label.vector[0], label.vector[-1]) for label in labels]).reshape(-1, 2, 2)
    boxes = np.hstack([corners.min(axis=1), np.abs(corners[:, 1] - corners[:, 0])])
    outlines: dict[int, Outline] = {
        at: label.vector for at, label in enumerate(labels) if len(label.vector) != 2
    }
    scores = score_column([label.score for label in labels])
    draft.add(
        Batch(
            images, [label.type for label in labels], boxes, scores, partial(_place, name, places), outlines
        )
    )
    return draft


def _images(data: bytes, name: str) -> dict[Any, Any]:
    if len(data) > MAX_YAML_BYTES:
        raise Refused(
            f"{name} is over the limit of {MAX_YAML_BYTES // MEGABYTE} MB for YAML. Send COCO results."
        )
    if sum(map(data.count, b"\n,[{")) > MAX_YAML_SEPARATORS:
        raise Refused(f"{name} holds more values than the limit for YAML. Send COCO results.")
    document = load_yaml(data, name, max_collections=MAX_YAML_COLLECTIONS)
    images = document.get("images") if isinstance(document, dict) else None
    if not isinstance(images, dict):
        raise Refused(f"{name}: `images` must map each image's name to its `annotations`, as in TORSO-21.")
    return images


def _points(vector: list[Any], place: str) -> list[Point]:
    if len(vector) not in (1, 2, 4):
        raise Refused(
            f"{place}: `vector` has {len(vector)} points. Give a point, two corners or a polygon of four."
        )
    points: list[Point] = _converted(vector, list[Point], f"{place}, vector")
    return points


def _converted(value: Any, schema: Any, place: str) -> Any:
    try:
        return msgspec.convert(value, schema, strict=False)
    except msgspec.ValidationError as error:
        raise Refused(f"{place}: {printable(str(error))}. Write it as in TORSO-21's labels.") from None


def _place(name: str, places: list[tuple[int, int]], position: int) -> str:
    """By number, since the name of a hidden image must not be shown."""
    image, annotation = places[position]
    return f"{name}, image {image:,}, annotation {annotation:,}"
