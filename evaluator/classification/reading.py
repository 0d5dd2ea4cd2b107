"""From an upload to validated answers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evaluator.classification.answers import NO_ANSWER, Answers
from evaluator.classification.naming import find_samples
from evaluator.classification.sheets import FORMS, Sheet, read_sheet
from evaluator.errors import Refused
from evaluator.none_class import with_plain_none
from evaluator.predictions.class_names import ClassList, find_classes, parse_class_option
from evaluator.predictions.forms import as_utf8
from evaluator.predictions.image_names import IMAGE_SUFFIXES
from evaluator.predictions.references import Reference, ReferenceColumn, as_number
from evaluator.predictions.unpacking import unpack
from evaluator.splits.split import Catalogue
from evaluator.text import quoted
from evaluator.tracks.protocol import Upload

_NEVER_PREDICTIONS = IMAGE_SUFFIXES | {".md", ".npy", ".onnx", ".pt", ".py"}
_ROUNDING = 1e-6

Rows = NDArray[np.int32]


def read_answers(upload: Upload, catalogue: Catalogue, *, needs_probabilities: bool) -> Answers:
    listed = parse_class_option(with_plain_none(upload.classes or ""), catalogue.classes)
    sheet = _only_sheet(upload, catalogue, listed, needs_probabilities)
    if not sheet.cells["image"]:
        return Answers.none()
    references, codes = _distinct(sheet, "image", upload.name)
    if "" in references:
        at = int(np.argmax(codes == references.index("")))
        raise Refused(f"{sheet.place(at)}: it names no image. {FORMS}")
    found = find_samples(references, catalogue, upload)
    image_rows = found.rows[codes]
    class_rows, scores, notices = _classes_and_scores(sheet, catalogue, listed, upload.name)
    _check_scores(sheet, scores, class_rows, needs_probabilities)
    kept = _best_of_each(sheet, image_rows, class_rows, scores)
    if len(kept) < (image_rows >= 0).sum():
        notices.append("Some images have several answers. The most probable one of each counts.")
    if (image_rows < 0).any():
        notices.append("Answers for images that this phase no longer has were left out.")
    if needs_probabilities and np.isnan(scores).all():
        notices.append("The file has no probabilities, so each answer counts as certain.")
    kept = kept[class_rows[kept] != NO_ANSWER]
    probabilities = np.nan_to_num(scores[kept], nan=1)
    return Answers(image_rows[kept], class_rows[kept], probabilities, (*found.notices, *notices))


def _only_sheet(
    upload: Upload, catalogue: Catalogue, listed: ClassList | None, needs_probabilities: bool
) -> Sheet:
    names = [known.name for known in catalogue.classes]
    order = None
    if listed and (numbers := sorted(key for key in listed.names if isinstance(key, int))):
        order = find_classes(numbers, catalogue.classes, listed, upload.name, from_zero=True).rows.tolist()
    sheets = {}
    for member in unpack(upload, _NEVER_PREDICTIONS):
        is_listing = member.name != upload.name and member.path.rpartition("/")[2] == "images.json"
        if is_listing:
            continue
        if sheet := read_sheet(as_utf8(member), names, order, needs_probabilities=needs_probabilities):
            sheets[member.path] = sheet
        if len(sheets) > 1:
            first, second = map(quoted, sheets)
            raise Refused(f"{upload.name} holds several sets of predictions: {first}, {second}. Send one.")
    if not sheets:
        raise Refused(f"{upload.name} is empty, in no form that we know, or has no header. {FORMS}")
    [sheet] = sheets.values()
    if "image" not in sheet.cells:
        raise Refused(f"{upload.name} has no column for the image. {FORMS}")
    return sheet


def _distinct(sheet: Sheet, field: str, name: str) -> tuple[list[Reference], Rows]:
    """An empty cell becomes the empty text."""

    def as_reference(at: int, cell: Any) -> Reference:
        if isinstance(cell, float) and cell.is_integer():
            cell = int(cell)
        if cell is None or type(cell) is str or (type(cell) is int and abs(cell) < 2**63):
            return "" if cell is None else cell
        raise Refused(f"{sheet.place(at)}: the {field} is {quoted(cell)}. Give a name or a whole number.")

    column = ReferenceColumn(name)
    cells = sheet.cells[field]
    column.extend([cell if type(cell) is str else as_reference(at, cell) for at, cell in enumerate(cells)])
    return column.finish()


def _classes_and_scores(
    sheet: Sheet, catalogue: Catalogue, listed: ClassList | None, name: str
) -> tuple[Rows, NDArray[np.float64], list[str]]:
    count = len(sheet.cells["image"])
    lacking = [known.name for row, known in enumerate(catalogue.classes) if row not in sheet.numbers]
    field = next((field for field in ("prediction", "class") if field in sheet.cells), None)
    if lacking and not field:
        some = len(lacking) < len(catalogue.classes)
        cause = f"probabilities, but none for {quoted(lacking[0])}" if some else "no column for the class"
        raise Refused(f"{name} has {cause}. {FORMS}")
    rows, notices = _named_classes(sheet, field, catalogue, listed, name) if field else (None, [])
    if rows is not None and lacking:
        return rows, sheet.numbers.get("score", np.full(count, np.nan)), notices

    table = np.stack([sheet.numbers[row] for row in range(len(catalogue.classes))], axis=1)
    gaps = np.isnan(table)
    if (partial := gaps.any(axis=1) & ~gaps.all(axis=1)).any():
        raise Refused(f"{sheet.place(int(partial.argmax()))}: a probability is missing or NaN. Give each.")
    if rows is None:
        rows = np.where(gaps[:, 0], NO_ANSWER, table.argmax(axis=1)).astype(np.int32)
    scores = table[np.arange(count), rows]
    if field == "class" and (unlikely := (rows != NO_ANSWER) & (scores < table.max(axis=1))).any():
        raise Refused(
            f"{sheet.place(int(unlikely.argmax()))}: the class is not the most probable one. If that column "
            "holds the true labels, remove it. If it holds your answers, call it `prediction`."
        )
    return rows, np.where(gaps[:, 0], sheet.numbers.get("score", np.nan), scores), notices


def _named_classes(
    sheet: Sheet, field: str, catalogue: Catalogue, listed: ClassList | None, name: str
) -> tuple[Rows, list[str]]:
    references, codes = _distinct(sheet, field, name)
    given = [at for at, reference in enumerate(references) if reference != ""]
    plain: Sequence[Reference] = [with_plain_none(str(references[at])) for at in given]
    found = find_classes(plain, catalogue.classes, listed, name, from_zero=True)
    rows = np.full(len(references), NO_ANSWER, np.int32)
    rows[given] = found.rows
    notices = list(found.notices)
    if not listed and any(as_number(str(reference)) is not None for reference in plain):
        meanings = ", ".join(f"{row}={known.name}" for row, known in enumerate(catalogue.classes))
        notices.append(f"Class numbers were read as {meanings}. For another order, give --classes.")
    return rows[codes], notices


def _check_scores(sheet: Sheet, scores: NDArray[np.float64], rows: Rows, needs_probabilities: bool) -> None:
    answered = rows != NO_ANSWER
    faults = {"the score is not finite. Write a plain number": np.isinf(scores)}
    if "score" in sheet.numbers:
        faults["the score is missing or NaN. Give every answer one, or leave the field out"] = np.isnan(
            scores
        )
    if needs_probabilities:
        outside = (scores < 0) | (scores > 1 + _ROUNDING)
        faults["the score is no probability from 0 to 1. Apply a softmax to logits; 80% is 0.8"] = outside
    for cause, flags in faults.items():
        if (flags & answered).any():
            raise Refused(f"{sheet.place(int((flags & answered).argmax()))}: {cause}.")


def _best_of_each(sheet: Sheet, images: Rows, classes: Rows, scores: NDArray[np.float64]) -> NDArray[np.intp]:
    """The position of each image's most probable answer. Of equal ones, that of the first class."""
    strength = np.where(classes == NO_ANSWER, -np.inf, np.nan_to_num(scores, nan=1))
    order = np.lexsort((classes, -strength, images))
    order = order[images[order] >= 0]
    is_repeat = np.diff(images[order], prepend=-1) == 0
    differs = (np.diff(classes[order], prepend=0) != 0) & (classes[order] != NO_ANSWER)
    if (undecided := is_repeat & differs & np.isnan(scores[order])).any():
        at = int(order[undecided.argmax()])
        raise Refused(
            f"{sheet.place(at)}: {quoted(sheet.cells['image'][at])} has another answer in the file too. "
            "Give each image one, or add scores."
        )
    return np.compress(~is_repeat, order)
