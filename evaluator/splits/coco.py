"""Labels in COCO's form."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, NamedTuple

import msgspec

from evaluator.errors import Refused
from evaluator.splits.image_entries import Id, ImageEntry, Side, tabulate_images
from evaluator.splits.label_files import as_record
from evaluator.splits.object_labels import Label, label_columns
from evaluator.splits.split import Images, ObjectClass, Split
from evaluator.splits.torso_classes import geometry_of
from evaluator.splits.torso_geometry import MAX_COORDINATE, Outline, Point

Coordinate = Annotated[float, msgspec.Meta(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]
Length = Annotated[float, msgspec.Meta(ge=0, le=100_000)]


class _Image(msgspec.Struct):
    id: Id
    width: Side
    height: Side
    file_name: str | None = None
    metadata: dict[Any, Any] | None = None


class _Category(msgspec.Struct):
    id: Id
    name: Annotated[str, msgspec.Meta(pattern=r"^\s*[^\x00-\x20][^\x00-\x1f]*$")]


class _Annotation(msgspec.Struct):
    image_id: int
    category_id: int
    bbox: tuple[Coordinate, Coordinate, Length, Length]
    iscrowd: bool | None = None
    segmentation: Any = None
    blurred: bool | None = None
    concealed: bool | None = None


class _Document(msgspec.Struct):
    images: list[_Image]
    categories: Annotated[list[_Category], msgspec.Meta(min_length=1)]
    annotations: list[_Annotation]


class CocoLabels(NamedTuple):
    images: Images
    classes: tuple[ObjectClass, ...]
    labels: list[Label]
    """One for each of the file's annotations, in their order."""


def coco_split(document: Mapping[str, Any], track: str) -> Split:
    images, classes, labels = coco_labels(document)
    return Split(track, images, classes, label_columns(labels))


def coco_labels(document: Mapping[str, Any]) -> CocoLabels:
    coco = as_record(document, _Document, "as COCO labels")
    images, rows = tabulate_images(
        [
            ImageEntry(image.file_name or str(image.id), image.id, image.width, image.height, image.metadata)
            for image in coco.images
        ]
    )
    image_rows = {image.id: row for image, row in zip(coco.images, rows, strict=True)}
    classes = _classes(coco.categories)
    class_rows = {known.id: row for row, known in enumerate(classes)}
    labels = []
    for position, annotation in enumerate(coco.annotations):
        if annotation.image_id not in image_rows:
            raise _unlisted(position, f"image_id {annotation.image_id}", "images")
        if annotation.category_id not in class_rows:
            raise _unlisted(position, f"category_id {annotation.category_id}", "categories")
        class_row = class_rows[annotation.category_id]
        geometry = geometry_of(classes[class_row].name)
        polygon = _four_points(annotation.segmentation, position) if geometry == "polygon" else None
        outline = Outline(annotation.bbox, polygon, is_point=geometry == "point")
        flags = bool(annotation.iscrowd), bool(annotation.blurred), bool(annotation.concealed)
        labels.append(Label(image_rows[annotation.image_id], class_row, outline, *flags))
    return CocoLabels(images, classes, labels)


def _unlisted(position: int, what: str, section: str) -> Refused:
    return Refused(
        f"annotations[{position}] has {what}, which `{section}` lacks. Add it there, or correct it."
    )


def _classes(categories: Sequence[_Category]) -> tuple[ObjectClass, ...]:
    classes = sorted(ObjectClass(category.id, category.name.strip()) for category in categories)
    ids, names = {known.id for known in classes}, {known.name.casefold() for known in classes}
    if min(len(ids), len(names)) < len(classes):
        raise Refused("two `categories` have the same id or name. Give each its own.")
    return tuple(classes)


def _four_points(segmentation: Any, position: int) -> list[Point] | None:
    """A post's or a bar's corners, where its `segmentation` is one polygon of four points."""
    match segmentation:
        case [[_, _, _, _, _, _, _, _] as polygon]:
            values = as_record(polygon, list[Coordinate], f"annotations[{position}].segmentation")
            return list(zip(values[::2], values[1::2], strict=True))
    return None
