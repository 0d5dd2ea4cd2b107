"""Writes "CVAT for images 1.1", and the list of labels that its task needs."""

import json
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from curation.torso_file import (
    FIELD_EDGE,
    TYPES,
    Entry,
    TorsoFile,
    annotations_of,
    further_keys,
    unscored_points,
)
from evaluator.errors import Refused
from evaluator.splits.torso import Annotation, is_unlabelled
from evaluator.splits.torso_classes import UNSCORED_TYPES, geometry_of
from evaluator.text import quoted

EMPTY_TAG = "nothing to label"
IDENTITY_TAG = "image"
"""Carries an image's id and metadata, for which CVAT has no place."""
FURTHER = "further"
FLAGS = ("blurred", "concealed")

_TOOLS = {"box": "rectangle", "ellipse": "rectangle", "polygon": "polygon", "point": "points"}


def to_cvat(labels: TorsoFile) -> bytes:
    images = labels.located().split.images
    root = Element("annotations")
    SubElement(root, "version").text = "1.1"
    task = SubElement(SubElement(root, "meta"), "task")
    _add_texts(task, size=len(images), mode="annotation")
    _add_labels(SubElement(task, "labels"), label_list(labels))
    for frame, row in enumerate(sorted(range(len(images)), key=images.names.__getitem__)):
        name = images.names[row]
        if not name.isprintable():
            raise Refused(f"{labels.path}: XML cannot hold the name {quoted(name)}. Rename the image.")
        size = {"width": str(images.widths[row]), "height": str(images.heights[row])}
        image = SubElement(root, "image", {"id": str(frame), "name": name} | size)
        _fill(image, name, labels.entries[name] | {"id": int(images.ids[row])}, labels)
    indent(root)
    data: bytes = tostring(root, "utf-8", xml_declaration=True)
    return data


def label_list(labels: TorsoFile) -> list[dict[str, Any]]:
    """As the "Raw" tab of CVAT's label editor takes it. The crossbar only for a split that has it."""
    has_labels = not all(map(is_unlabelled, labels.entries.values()))
    classes = {known.name for known in labels.labelled().split.classes} if has_labels else set()
    attributes = [*(_attribute(flag, "checkbox", "false") for flag in FLAGS), _attribute(FURTHER, "text", "")]
    identity = [_attribute("id", "text", ""), _attribute("metadata", "text", "")]
    return [
        *(
            {"name": kind, "type": _tool(kind), "attributes": attributes}
            for kind in TYPES.values()
            if kind != "crossbar" or kind in classes
        ),
        {"name": EMPTY_TAG, "type": "tag", "attributes": []},
        {"name": IDENTITY_TAG, "type": "tag", "attributes": identity},
    ]


def _tool(kind: str) -> str:
    return "polyline" if kind == FIELD_EDGE else _TOOLS[geometry_of(kind)]


def _attribute(name: str, input_type: str, default: str) -> dict[str, Any]:
    return {
        "name": name,
        "mutable": False,
        "input_type": input_type,
        "default_value": default,
        "values": [default],
    }


def _add_labels(parent: Element, listed: list[dict[str, Any]]) -> None:
    for label in listed:
        element = SubElement(parent, "label")
        _add_texts(element, name=label["name"], type=label["type"])
        attributes = SubElement(element, "attributes")
        for attribute in label["attributes"]:
            _add_texts(SubElement(attributes, "attribute"), **attribute | {"values": attribute["values"][0]})


def _add_texts(parent: Element, **texts: object) -> None:
    for tag, text in texts.items():
        SubElement(parent, tag).text = str(text)


def _fill(image: Element, name: str, entry: Entry, labels: TorsoFile) -> None:
    for annotation, written in annotations_of(name, entry):
        if annotation.in_image:
            try:
                shape = _add_shape(image, annotation)
            except Refused as refusal:
                raise Refused(f"{labels.path}: image {quoted(name)}: {refusal}") from None
            flags = {flag: "true" if getattr(annotation, flag) else "false" for flag in FLAGS}
            _add_attributes(shape, flags | {FURTHER: _as_json(further_keys(written))})
    if not len(image) and not is_unlabelled(entry):
        SubElement(image, "tag", label=EMPTY_TAG)
    identity = {"id": str(entry["id"]), "metadata": _as_json(entry.get("metadata"))}
    _add_attributes(SubElement(image, "tag", label=IDENTITY_TAG), identity)


def _add_shape(image: Element, annotation: Annotation) -> Element:
    points = unscored_points(annotation) if annotation.kind in UNSCORED_TYPES else annotation.vector
    # `occluded` stays off: with two switches for one flag, clearing one of them would do nothing.
    common = {"label": TYPES[annotation.kind], "occluded": "0", "z_order": "0"}
    if len(points) == 2 and annotation.kind != FIELD_EDGE:
        xs, ys = (sorted(map(float, values)) for values in zip(*points, strict=True))
        corners = {"xtl": xs[0], "ytl": ys[0], "xbr": xs[1], "ybr": ys[1]}
        return SubElement(image, "box", common | {key: str(value) for key, value in corners.items()})
    tag = "polyline" if annotation.kind == FIELD_EDGE else "points" if len(points) == 1 else "polygon"
    return SubElement(image, tag, common, points=";".join(f"{float(x)},{float(y)}" for x, y in points))


def _add_attributes(parent: Element, values: dict[str, str]) -> None:
    for name, value in values.items():
        SubElement(parent, "attribute", name=name).text = value


def _as_json(values: Entry | None) -> str:
    return json.dumps(values) if values else ""
