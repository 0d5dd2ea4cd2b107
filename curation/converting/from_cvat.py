"""Reads "CVAT for images 1.1", as XML or as the zip that CVAT exports."""

import math
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from curation.converting.to_cvat import EMPTY_TAG, FLAGS, FURTHER, IDENTITY_TAG
from curation.torso_file import FIELD_EDGE, TYPES, Entries, Entry, further_keys, new_annotation, with_absences
from evaluator.errors import Refused
from evaluator.predictions.unpacking import opened
from evaluator.python_json import load_json
from evaluator.splits.label_files import as_record
from evaluator.splits.torso_classes import OTHER_NAMES, REALITY_CLASSES, UNSCORED_TYPES, geometry_of
from evaluator.splits.torso_geometry import MAX_COORDINATE, Point, outline_of
from evaluator.text import did_you_mean, printable, quoted
from evaluator.tracks.protocol import Upload

_FAULTS_SHOWN = 20
_EXPORT = 'Export it from CVAT as "CVAT for images 1.1".'


def from_cvat(path: Path) -> Entries:
    """An image with neither a shape nor the tag for empty images is not labelled yet."""
    root = _parse(path)
    if root.tag != "annotations" or root.find("image") is None:
        cause = "is in CVAT's form for video" if root.find("track") is not None else "lists no images"
        raise Refused(f"{path} {cause}. {_EXPORT}")
    offered = {_kind(name.text or "") for name in root.iterfind("meta/*/labels/label/name")}
    looked_for = [kind for kind in TYPES.values() if kind in offered] or [
        known.name for known in REALITY_CLASSES
    ]
    entries: Entries = {}
    faults: list[str] = []
    for image in root.iterfind("image"):
        name = image.get("name", "")
        try:
            if name in entries:
                raise Refused("it is listed twice. Export each task by itself.")
            entries[name] = _entry(image, looked_for)
        except Refused as refusal:
            faults.append(f"{path}: image {quoted(name)} (frame {quoted(image.get('id'))}): {refusal}")
    if faults:
        more = [f"{len(faults) - _FAULTS_SHOWN:,} more images have faults."] * (len(faults) > _FAULTS_SHOWN)
        raise Refused("\n".join(faults[:_FAULTS_SHOWN] + more))
    return entries


def _parse(path: Path) -> Element:
    with opened(Upload(path, str(path))) as content:
        if not isinstance(content, bytes):
            files = [entry for entry in content if entry.suffix == ".xml"]
            if len(files) != 1:
                raise Refused(f"{path} holds {len(files)} XML files instead of one. {_EXPORT}")
            content = files[0].read()
    try:
        root: Element = ElementTree.fromstring(content, forbid_dtd=True)
    except DefusedXmlException:
        raise Refused(f"{path} has a document type or entities, which CVAT never writes. {_EXPORT}") from None
    except (ParseError, LookupError, ValueError) as error:
        raise Refused(f"{path} is not valid XML ({printable(str(error))}). {_EXPORT}") from None
    return root


def _entry(image: Element, looked_for: list[str]) -> Entry:
    width, height = (as_record(image.get(side), int, f"its {side}") for side in ("width", "height"))
    entry: Entry = {"width": width, "height": height}
    tags = {tag.get("label", "").strip().casefold(): tag for tag in image.iterfind("tag")}
    if IDENTITY_TAG in tags:
        identity = _attributes(tags[IDENTITY_TAG])
        if identity.get("id"):
            entry["id"] = as_record(identity["id"], int, "its id")
        if metadata := _from_json(identity, "metadata"):
            entry["metadata"] = metadata
    shapes = (shape for shape in image if shape.tag != "tag")
    annotations = [annotation for shape in shapes for annotation in _annotations(shape, width, height)]
    if annotations or EMPTY_TAG in tags:
        entry["annotations"] = with_absences(annotations, looked_for)
    return entry


def _kind(label: str) -> str | None:
    key = label.strip().casefold()
    return TYPES.get(OTHER_NAMES.get(key, key))


def _annotations(shape: Element, width: int, height: int) -> Iterator[Entry]:
    label = shape.get("label", "")
    if (kind := _kind(label)) is None:
        raise Refused(
            f"the label {quoted(label)} is unknown.{did_you_mean(label, TYPES.values())} "
            f"Use one of: {', '.join(TYPES.values())}."
        )
    attributes = _attributes(shape)
    blurred, concealed = (attributes.get(flag, "").casefold() in ("true", "1", "yes") for flag in FLAGS)
    concealed |= shape.get("occluded") == "1"
    for points in _vectors(shape, kind):
        if kind not in UNSCORED_TYPES:
            outline_of(kind, points, width, height)
        yield new_annotation(kind, points, blurred, concealed) | further_keys(_from_json(attributes, FURTHER))


def _vectors(shape: Element, kind: str) -> list[list[Point]]:
    """Several clicks with the tool for points make one shape, in which each point is an intersection."""
    geometry = geometry_of(kind)
    if shape.tag in ("box", "ellipse") and kind != FIELD_EDGE:
        return [_box(shape, as_polygon=geometry == "polygon")]
    fitting = "polyline" if kind == FIELD_EDGE else "points" if geometry == "point" else "polygon"
    if shape.tag != fitting or (
        fitting == "polygon" and geometry != "polygon" and kind not in UNSCORED_TYPES
    ):
        tool = "rectangle" if fitting == "polygon" and geometry != "polygon" else fitting
        raise Refused(f"a {kind} is drawn with the tool {quoted(shape.tag)}. Draw it with {tool!r}.")
    pairs = (pair.partition(",") for pair in shape.get("points", "").split(";"))
    points = [(_number(x), _number(y)) for x, _, y in pairs]
    return [[point] for point in points] if shape.tag == "points" else [points]


def _box(shape: Element, as_polygon: bool) -> list[Point]:
    """A turned rectangle or ellipse gives the upright box around it, or a post's four corners."""
    is_box = shape.tag == "box"
    a, b, c, d = map(
        _number, map(shape.get, ("xtl", "ytl", "xbr", "ybr") if is_box else ("cx", "cy", "rx", "ry"))
    )
    angle = math.radians(_number(shape.get("rotation", "0")))
    x, y, across, down = ((a + c) / 2, (b + d) / 2, (c - a) / 2, (d - b) / 2) if is_box else (a, b, c, d)
    cos, sin = math.cos(angle), math.sin(angle)
    if is_box and angle and as_polygon:
        corners = (-across, -down), (across, -down), (across, down), (-across, down)
        return [(x + dx * cos - dy * sin, y + dx * sin + dy * cos) for dx, dy in corners]
    sides = (across * cos, down * sin), (across * sin, down * cos)
    across, down = (
        abs(first) + abs(second) if is_box else math.hypot(first, second) for first, second in sides
    )
    return [(x - across, y - down), (x + across, y + down)]


def _number(text: str | None) -> float:
    value = as_record(text and text.strip(), float, f"the coordinate {quoted(text)}")
    if not abs(value) <= MAX_COORDINATE:
        raise Refused(f"the coordinate {quoted(text)} is no finite number of pixels. Draw the shape again.")
    return value


def _attributes(element: Element) -> dict[str, str]:
    return {one.get("name", "").casefold(): (one.text or "").strip() for one in element.iterfind("attribute")}


def _from_json(attributes: dict[str, str], name: str) -> Entry:
    try:
        return as_record(load_json(attributes.get(name) or "{}"), Entry, f"the attribute `{name}`")
    except (ValueError, RecursionError):
        raise Refused(f"the attribute `{name}` is not JSON. Restore or clear it.") from None
