"""TORSO-21's annotations.yaml, of reality and of simulation."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from evaluator.errors import Refused
from evaluator.splits.image_entries import Id, ImageEntry, Side, tabulate_images
from evaluator.splits.label_files import Record, as_record
from evaluator.splits.object_labels import Label, label_columns
from evaluator.splits.split import Images, Split
from evaluator.splits.torso_classes import OTHER_NAMES, REALITY_CLASSES, SIMULATION_CLASSES, UNSCORED_TYPES
from evaluator.splits.torso_geometry import Point, outline_of
from evaluator.text import quoted

_CLASS_ROWS = {known.name.casefold(): row for row, known in enumerate(SIMULATION_CLASSES)}
_VECTOR = list[Point]


class Annotation(msgspec.Struct):
    type: str
    in_image: bool
    vector: Any = None
    """Checked only where it counts: that of a label outside the image may be anything."""
    blurred: bool | None = None
    concealed: bool | None = None

    @property
    def kind(self) -> str:
        kind = self.type.strip().casefold()
        return OTHER_NAMES.get(kind, kind)


class ImageRecord(msgspec.Struct, kw_only=True):
    width: Side
    height: Side
    id: Id | None = None
    metadata: dict[Any, Any] | None = None


class _LabelledImage(ImageRecord, kw_only=True):
    annotations: list[Annotation] | None


def is_unlabelled(entry: Any) -> bool:
    """Scored as it is, such an image would turn every right detection in it into a false one."""
    return isinstance(entry, dict) and "annotations" not in entry


def torso_images(listed: Mapping[Any, Any]) -> Images:
    """The images alone, whatever their annotations are."""
    return _tabulate(_records(listed, ImageRecord))[0]


def torso_split(listed: Mapping[Any, Any], track: str) -> Split:
    """`listed` is what the file has under `images`."""
    if waiting := [str(name) for name, entry in listed.items() if is_unlabelled(entry)]:
        raise Refused(
            f"{len(waiting):,} of its {len(listed):,} images have no `annotations`, so are not labelled yet, "
            f"such as {quoted(waiting[0])}. Label them, or take them out. "
            "`torsobench split check` lists them."
        )
    records = _records(listed, _LabelledImage)
    images, rows = _tabulate(records)
    labels = []
    kinds = set()
    for (name, image), row in zip(records, rows, strict=True):
        for number, annotation in enumerate(image.annotations or (), 1):
            kinds.add(kind := annotation.kind)
            if annotation.in_image and kind not in UNSCORED_TYPES:
                try:
                    labels.append(label_of(annotation, image, row))
                except Refused as refusal:
                    raise Refused(f"image {quoted(name)}, annotation {number}: {refusal}") from None
    is_simulation = any(_CLASS_ROWS.get(kind, 0) >= len(REALITY_CLASSES) for kind in kinds)
    return Split(
        track, images, SIMULATION_CLASSES if is_simulation else REALITY_CLASSES, label_columns(labels)
    )


def _records(listed: Mapping[Any, Any], kind: type[Record]) -> list[tuple[str, Record]]:
    return [(str(name), as_record(entry, kind, f"image {quoted(name)}")) for name, entry in listed.items()]


def _tabulate(records: Sequence[tuple[str, ImageRecord]]) -> tuple[Images, list[int]]:
    return tabulate_images(
        [ImageEntry(name, image.id, image.width, image.height, image.metadata) for name, image in records]
    )


def label_of(annotation: Annotation, image: ImageRecord, image_row: int) -> Label:
    if (class_row := _CLASS_ROWS.get(annotation.kind)) is None:
        known = ", ".join([*(known.name for known in SIMULATION_CLASSES), *sorted(UNSCORED_TYPES)])
        raise Refused(f"the type {quoted(annotation.type)} is unknown. Use one of: {known}.")
    vector = as_record(annotation.vector, _VECTOR, "`vector` must be a list of [x, y]")
    outline = outline_of(SIMULATION_CLASSES[class_row].name, vector, image.width, image.height)
    return Label(
        image_row, class_row, outline, blurred=bool(annotation.blurred), concealed=bool(annotation.concealed)
    )
