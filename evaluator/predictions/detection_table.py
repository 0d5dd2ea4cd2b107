"""A table with a detection in each row."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evaluator.errors import Refused
from evaluator.predictions import fields
from evaluator.predictions.draft import Batch, Draft, Outline
from evaluator.predictions.references import Reference, as_number
from evaluator.predictions.table import Header, Rows, find_header, read_table
from evaluator.predictions.unknown_scores import refuse_unknown_score_column
from evaluator.text import printable

SHARED_COLUMNS: fields.Synonyms = {
    "image": fields.IMAGE_NAME,
    "image_id": fields.IMAGE_ID,
    "class": [synonym for synonym in fields.CLASS_NAME if synonym != "name"],
    "name": ("name",),  # YOLOv5's tables have a number under `class` and its name here.
    "class_id": fields.CLASS_ID,
    "score": fields.SCORE,
}
_SYNONYMS = {
    **SHARED_COLUMNS,
    "x": ("xmin", "x1", "left", "x", "bboxx"),
    "y": ("ymin", "y1", "top", "y", "bboxy"),
    "width": ("bboxwidth", "bboxw", "w", "width"),
    "height": ("bboxheight", "bboxh", "h", "height"),
    "x2": ("xmax", "x2", "right"),
    "y2": ("ymax", "y2", "bottom"),
    "cx": ("cx", "xcenter", "centerx", "xcentre", "centrex"),
    "cy": ("cy", "ycenter", "centery", "ycentre", "centrey"),
}
# Beside two corners, width and height are often the image's.
_CORNERS = ("x", "y", "x2", "y2")
_SIZED = ("x", "y", "width", "height")
_CENTRED = ("cx", "cy", "width", "height")
HEADER = "image,class,x,y,width,height,score"


def detection_header(data: bytes) -> Header | None:
    return find_header(data, _SYNONYMS)


def missing_columns(header: Header) -> list[str]:
    found = header.columns.keys()
    box = [] if _box_fields(header) else [field for field in _SIZED if field not in found]
    return missing_references(header) + box


def missing_references(header: Header) -> list[str]:
    either = {"image": {"image", "image_id"}, "class": {"class", "class_id", "name"}}
    return [field for field, options in either.items() if not options & header.columns.keys()]


def read_detection_table(data: bytes, name: str, header: Header) -> Draft:
    if missing := missing_columns(header):
        raise Refused(
            f"{name}, line {header.line}: there is no column for {', '.join(missing)} among "
            f"{printable(', '.join(header.headings))}. Name the columns {HEADER}."
        )
    refuse_unknown_score_column(data, name, header, _SYNONYMS)
    draft = Draft(name)
    for rows in read_table(data, name, header):
        draft.add(_batch(with_objects(rows, _box_fields(header)), _box_fields(header)))
    return draft


def _box_fields(header: Header) -> tuple[str, ...]:
    return next((form for form in (_CORNERS, _SIZED, _CENTRED) if set(form) <= header.columns.keys()), ())


def with_objects(rows: Rows, coordinates: Sequence[str]) -> Rows:
    """A row with nothing but an image says that nothing was found there."""
    telling = [rows.cells[field] for field in (*coordinates[:2], "class", "score") if field in rows.cells]
    if all(telling[0]):
        return rows
    kept = [position for position, cells in enumerate(zip(*telling, strict=True)) if any(cells)]
    cells: dict[str, Sequence[str]] = {
        field: [column[at] for at in kept] for field, column in rows.cells.items()
    }
    return rows._replace(cells=cells, place=replace(rows.place, lines=rows.place.lines[kept]))


def _batch(rows: Rows, box_fields: tuple[str, ...]) -> Batch:
    boxes = np.stack([rows.numbers(field) for field in box_fields], axis=1)
    outlines: dict[int, Outline] = {
        position: [(boxes[position, 0], boxes[position, 1])]
        for position in np.flatnonzero(np.isnan(boxes[:, 2])).tolist()
        if not any(rows.cells[field][position] for field in box_fields[2:])
    }
    if box_fields == _CORNERS:
        boxes[:, 2:] -= boxes[:, :2]
    elif box_fields == _CENTRED:
        boxes[:, :2] -= boxes[:, 2:] / 2
    scores = rows.numbers("score") if any(rows.cells.get("score", ())) else None
    return Batch(image_references(rows), class_references(rows), boxes, scores, rows.place, outlines)


def image_references(rows: Rows) -> Sequence[Reference]:
    if "image" in rows.cells:
        return _filled(rows, "image")
    cells = _filled(rows, "image_id")
    # With zeros in front, digits are a file's stem and not an id.
    ids = {cell: as_number(cell) for cell in set(cells) if not cell.startswith("0") or cell == "0"}
    return [cell if (number := ids.get(cell)) is None else number for cell in cells]


def class_references(rows: Rows) -> Sequence[str]:
    """Of several columns, one with names wins."""
    present = [field for field in ("class", "name", "class_id") if field in rows.cells]
    named = (field for field in present if any(as_number(cell) is None for cell in rows.cells[field][:1]))
    return _filled(rows, next(named, "class_id" if "class_id" in present else present[0]))


def _filled(rows: Rows, field: str) -> Sequence[str]:
    cells = rows.cells[field]
    if not all(cells):
        raise Refused(f"{rows.place(cells.index(''))}: the {field} is empty. Fill it in on every line.")
    return cells
