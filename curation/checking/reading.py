"""Reads labels with the scorer's own parts, one at a time, and goes on past those that it refuses."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec

from curation.checking.findings import Finding
from curation.torso_file import TYPES, unscored_points
from evaluator.errors import Refused
from evaluator.splits.coco import coco_labels
from evaluator.splits.image_entries import ImageEntry
from evaluator.splits.keypoint_labels import KeypointLabels, keypoint_split
from evaluator.splits.label_files import as_record
from evaluator.splits.torso import Annotation, ImageRecord, is_unlabelled, label_of
from evaluator.splits.torso_classes import REALITY_CLASSES, SIMULATION_CLASSES, UNSCORED_TYPES
from evaluator.splits.torso_geometry import Outline
from evaluator.text import did_you_mean, quoted


class _Listed(msgspec.Struct):
    annotations: list[Any] | None = None


class Placed(NamedTuple):
    place: str
    """Such as "annotation 3"."""
    class_name: str
    outline: Outline


@dataclass
class Reading:
    images: list[ImageEntry] = field(default_factory=list)
    classes: list[str] = field(default_factory=list)
    labels: defaultdict[str, list[Placed]] = field(default_factory=lambda: defaultdict(list))
    """By image."""
    unscored: Counter[str] = field(default_factory=Counter)
    findings: list[Finding] = field(default_factory=list)

    def note(self, kind: str, image: str | None, cause: str, mend: str) -> None:
        self.findings.append(Finding(kind, image, cause, mend))


def read_torso(listed: dict[Any, Any]) -> Reading:
    reading = Reading()
    mentions: dict[str, list[Annotation]] = {}
    for key, entry in listed.items():
        name = str(key)
        try:
            image = as_record(entry, ImageRecord, "its entry")
            written = as_record(entry, _Listed, "its entry").annotations
        except Refused as refusal:
            reading.findings.append(Finding.of("refused", name, refusal))
            continue
        reading.images.append(ImageEntry(name, image.id, image.width, image.height, image.metadata))
        if is_unlabelled(entry):
            mend = (
                "Label it, or take it out. An image with nothing in it has `in_image: false` for each class."
            )
            reading.note("not-labelled", name, "It has no `annotations`.", mend)
        else:
            mentions[name] = list(_read_annotations(reading, name, image, written or []))
    has_crossbar = any(one.kind == "crossbar" for annotations in mentions.values() for one in annotations)
    reading.classes = [known.name for known in (SIMULATION_CLASSES if has_crossbar else REALITY_CLASSES)]
    _note_absences(reading, mentions)
    return reading


def _read_annotations(
    reading: Reading, name: str, image: ImageRecord, written: list[Any]
) -> Iterator[Annotation]:
    for number, entry in enumerate(written, 1):
        place, fault = f"annotation {number}", "refused"
        try:
            annotation = as_record(entry, Annotation, "its form")
            yield annotation
            if not annotation.in_image:
                _note_skipped(reading, name, place, annotation, has_pose="pose" in entry)
            elif annotation.kind in UNSCORED_TYPES:
                fault = "field-edge"
                unscored_points(annotation)
                reading.unscored[annotation.kind] += 1
            else:
                outline = label_of(annotation, image, 0).outline
                reading.labels[name].append(Placed(place, TYPES[annotation.kind], outline))
        except Refused as refusal:
            reading.findings.append(Finding.of(fault, name, refusal, f"{place.capitalize()}: "))


def _note_skipped(reading: Reading, name: str, place: str, annotation: Annotation, has_pose: bool) -> None:
    """Simulation lists hidden objects with their outline and pose. In any other split that is a slip."""
    if annotation.kind not in TYPES:
        cause = f"{place.capitalize()} has the unknown type {quoted(annotation.type)}."
        reading.note("skipped", name, cause, f"Correct it.{did_you_mean(annotation.type, TYPES.values())}")
    elif annotation.vector and has_pose:
        reading.unscored["hidden object"] += 1
    elif annotation.vector:
        cause = f"{place.capitalize()} ({TYPES[annotation.kind]}) has a `vector`, but `in_image: false`."
        reading.note("skipped", name, cause, "Set `in_image: true` if it can be seen, or remove the vector.")


def _note_absences(reading: Reading, mentions: dict[str, list[Annotation]]) -> None:
    """A class can be seen to be forgotten only in a split that marks it as absent elsewhere."""
    absent = {
        name: {one.kind for one in annotations if not one.in_image and not one.vector}
        for name, annotations in mentions.items()
    }
    marked = set[str]().union(*absent.values())
    expected = [kind for kind in reading.classes if kind.casefold() in marked]
    for name, annotations in mentions.items():
        for kind in sorted(absent[name] & {one.kind for one in annotations if one.in_image} & TYPES.keys()):
            cause = f"It has a {TYPES[kind]}, and also an entry that says it has none."
            reading.note("contradiction", name, cause, "Remove the one that is wrong.")
        mentioned = {one.kind for one in annotations}
        lacking = ", ".join(kind for kind in expected if kind.casefold() not in mentioned)
        if what := lacking if mentioned - UNSCORED_TYPES else "any class":
            mend = "Label what is there, and add `in_image: false` for what is not."
            reading.note(
                "unmentioned", name, f"It says nothing of {what}, and is scored as having none.", mend
            )


def read_coco(document: dict[str, Any]) -> Reading:
    """Only faults of the categories, or of the file's outline, are refused."""
    bare = document | {"images": [{"id": 0, "width": 1, "height": 1}], "annotations": []}
    classes = coco_labels(bare).classes
    _lacks_keypoints(bare)
    reading = Reading(classes=[known.name for known in classes])
    by_image = defaultdict(list)
    for position, annotation in enumerate(as_record(document.get("annotations"), list[Any], "`annotations`")):
        owner = annotation.get("image_id") if isinstance(annotation, dict) else None
        by_image[str(owner).removesuffix(".0")].append((position, annotation))
    for position, image in enumerate(document["images"]):
        alone = document | {"images": [image], "annotations": []}
        try:
            images = coco_labels(alone).images
        except Refused as refusal:
            cause = Refused(str(refusal).replace("images[0]", f"images[{position}]"))
            reading.findings.append(Finding.of("refused", None, cause))
            continue
        name, image_id, size = (
            images.names[0],
            images.ids.item(),
            (images.widths.item(), images.heights.item()),
        )
        reading.images.append(ImageEntry(name, image_id, *size, images.metadata[0]))
        _read_coco_annotations(reading, name, alone, by_image.pop(str(image_id), []))
    for position, _ in sorted(pair for pairs in by_image.values() for pair in pairs):
        cause_text = f"annotations[{position}] has the `image_id` of no readable image."
        reading.note("refused", None, cause_text, "Add the image, or correct the id.")
    return reading


def _lacks_keypoints(document: dict[str, Any]) -> bool:
    """Whether the pose track skips a label of the document. Refuses what that track would."""
    if not any(category.get("keypoints") for category in document["categories"]):
        return False
    return bool(KeypointLabels(**keypoint_split(document, "pose").labels).ignored.any())


def _read_coco_annotations(
    reading: Reading, name: str, alone: dict[str, Any], annotations: list[tuple[int, Any]]
) -> None:
    for position, annotation in annotations:
        place = f"annotations[{position}]"
        single = alone | {"annotations": [annotation]}
        try:
            _, classes, [label] = coco_labels(single)
            is_skipped = _lacks_keypoints(single)
        except Refused as refusal:
            cause = Refused(str(refusal).replace("annotations[0]", place))
            reading.findings.append(Finding.of("refused", name, cause))
            continue
        if label.crowd or is_skipped:
            reading.unscored["crowd" if label.crowd else "without keypoints"] += 1
        else:
            reading.labels[name].append(Placed(place, classes[label.class_row].name, label.outline))
