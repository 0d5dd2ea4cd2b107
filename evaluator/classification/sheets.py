"""From a table or JSON with an answer in each row to the same few columns."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaluator.byte_sizes import MEGABYTE
from evaluator.errors import Refused
from evaluator.none_class import NONE
from evaluator.predictions import fields
from evaluator.predictions.fields import Synonyms, folded, match_fields
from evaluator.predictions.json_records import decode_json
from evaluator.predictions.table import Header, find_header, read_table
from evaluator.predictions.text_rows import BLOCK_BYTES
from evaluator.predictions.unknown_scores import refuse_unknown_score_column, refuse_unknown_score_key
from evaluator.predictions.unpacking import Member
from evaluator.text import quoted

MAX_BYTES = 64 * MEGABYTE
MAX_ROWS = 1_000_000
FORMS = "Send a table with the columns image,class,score, or a JSON list of objects with those keys."

_SYNONYMS: Synonyms = {
    "image": (*fields.IMAGE_NAME, "clip", "clipname", "sample", *fields.IMAGE_ID, "clipid", "id", "name"),
    "prediction": ("prediction", "predicted", "pred", "predictedclass", "predictedlabel", "ypred", "answer"),
    "class": (*fields.CLASS_NAME[:-1], "gesture", "action", *fields.CLASS_ID),
    "score": fields.SCORE,
}
_NESTED: Synonyms = {"probabilities": ("probabilities", "probs", "scores")}
_JSON = re.compile(rb"\s*[\[{]")


class Sheet(NamedTuple):
    cells: dict[str, list[Any]]
    """By field: "image", and "prediction" or "class" where they are there."""
    numbers: dict[str | int, NDArray[np.float64]]
    """The "score", and probabilities by the row of their class. NaN for an empty cell."""
    place: Callable[[int], str]


def read_sheet(
    member: Member, classes: Sequence[str], order: Sequence[int] | None, *, needs_probabilities: bool
) -> Sheet | None:
    """None for a file in neither form. `order` gives the class rows of a bare list of probabilities."""
    data = member.data
    if len(data) > MAX_BYTES or max(data.count(b"{") + data.count(b"["), data.count(b",") // 16) > MAX_ROWS:
        raise Refused(
            f"{member.name} is over the limit of {MAX_BYTES // MEGABYTE} MB or {MAX_ROWS:,} entries. "
            "Send one answer for each image."
        )
    synonyms = {**_SYNONYMS, **{str(row): _headings_of(name) for row, name in enumerate(classes)}}
    if _JSON.match(data):
        sheet = _from_json(member, synonyms, order or range(len(classes)))
        if needs_probabilities and not sheet.numbers:
            refuse_unknown_score_key(data[:BLOCK_BYTES], member.name, synonyms)
        return sheet
    header = None if b"\0" in data[:4096] else find_header(data, synonyms)
    if header and needs_probabilities and not any(map(_is_numeric, header.columns)):
        refuse_unknown_score_column(data, member.name, header, synonyms)
    return _from_table(member, header) if header else None


def _headings_of(class_name: str) -> list[str]:
    names = [NONE, "nonekick", "noneready"] if class_name == NONE else [folded(class_name)]
    words = ("p", "prob", "probability", "score", "confidence")
    return [*names, *(pair for name in names for word in words for pair in (word + name, name + word))]


def _key(field: str) -> str | int:
    return int(field) if field.isdecimal() else field


def _is_numeric(field: str) -> bool:
    return field == "score" or field.isdecimal()


def _from_table(member: Member, header: Header) -> Sheet:
    cells: dict[str, list[Any]] = {field: [] for field in header.columns if not _is_numeric(field)}
    numbers: dict[str, list[float]] = {field: [] for field in header.columns if _is_numeric(field)}
    lines: list[int] = []
    for rows in read_table(member.data, member.name, header):
        for field in cells:
            cells[field] += map(str.strip, rows.cells[field])
        for field in numbers:
            numbers[field] += rows.numbers(field).tolist()
        lines += rows.place.lines.tolist()
    arrays = {_key(field): np.array(column) for field, column in numbers.items()}
    return Sheet(cells, arrays, lambda at: f"{member.name}, line {lines[at]:,}")


def _from_json(member: Member, synonyms: Synonyms, order: Sequence[int]) -> Sheet:
    def place(at: int) -> str:
        return f"{member.name}, entry {at + 1:,}"

    records = _records(member)
    columns: dict[str, list[Any]] = {"image": [None] * len(records)}
    known: dict[tuple[str, ...], dict[str, str]] = {}

    def by_field(record: dict[str, Any]) -> dict[str, Any]:
        if (keys := tuple(record)) not in known:
            known[keys] = match_fields(keys, {**synonyms, **_NESTED})
        return {field: record[key] for field, key in known[keys].items()}

    for at, record in enumerate(records):
        if not isinstance(record, dict):
            raise Refused(f"{place(at)} is {quoted(record)}, and not an object. {FORMS}")
        values = by_field(record)
        nested = values.pop("probabilities", None)
        if nested is not None and values.get("score") is nested:
            del values["score"]
        if isinstance(nested, dict):
            values |= by_field(nested)
        elif isinstance(nested, list) and len(nested) == len(order):
            values |= {str(row): value for row, value in zip(order, nested, strict=True) if row >= 0}
        elif nested is not None:
            raise Refused(f"{place(at)}: the probabilities are {quoted(nested)}. Give one for each class.")
        for field, value in values.items():
            if field not in columns:
                columns[field] = [None] * len(records)
            columns[field][at] = value
    numbers = {_key(field): _numbers(columns.pop(field), place) for field in filter(_is_numeric, [*columns])}
    return Sheet(columns, numbers, place)


def _records(member: Member) -> list[Any]:
    data = member.data
    if data.lstrip().startswith(b"{") and re.search(rb"\}\r?\n\{", data):
        data = b"[%b]" % re.sub(rb"\}\s*\n\{", b"},\n{", data)
    document = decode_json(data, object, member.name)
    if isinstance(document, list):
        return document
    assert isinstance(document, dict)
    for key in ("predictions", "results", "annotations"):
        if isinstance(listed := document.get(key), list):
            return listed
    if "image" in match_fields(document, _SYNONYMS):
        return [document]
    return [_record_of(image, answer) for image, answer in document.items()]


def _record_of(image: str, answer: Any) -> dict[str, Any]:
    """For an object from each image's name to its answer."""
    if isinstance(answer, dict):
        return {**answer, "file_name": image}
    return {"file_name": image, "probabilities" if isinstance(answer, list) else "class": answer}


def _numbers(values: list[Any], place: Callable[[int], str]) -> NDArray[np.float64]:
    numbers = np.full(len(values), np.nan)
    for at, value in enumerate(values):
        try:
            numbers[at] = np.nan if value is None else float(value)
        except (TypeError, ValueError, OverflowError):
            raise Refused(f"{place(at)}: a probability is {quoted(value)}. Write a plain number.") from None
    return numbers
