"""The forms in which poses come: COCO's JSON, a table, and Ultralytics' text files."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from evaluator.errors import Refused
from evaluator.predictions import coco, detection_table, yolo_text
from evaluator.predictions.draft import Batch, Draft, Place, score_column
from evaluator.predictions.fields import folded
from evaluator.predictions.forms import YOLO_LINE, Candidate, as_utf8, json_document, read_only_one
from evaluator.predictions.image_names import names_an_image
from evaluator.predictions.json_records import decode_list
from evaluator.predictions.packed_floats import packed_lists
from evaluator.predictions.table import Header, find_header, read_table
from evaluator.predictions.text_rows import NumberReader, check_line_count, even_columns
from evaluator.predictions.unknown_scores import refuse_unknown_score_column
from evaluator.predictions.unpacking import Member
from evaluator.splits.split import Catalogue
from evaluator.text import printable

_EXAMPLE = '{"image_id": 7, "category_id": 1, "keypoints": [x, y, 1, x, y, 1, …], "score": 0.9}'
_NESTED = re.compile(rb'"(?i:keypoints|kpts)"\s*:\s*\[\s*\[')
_BEFORE_KEYPOINTS = 5
"""A line of Ultralytics' has a class and a box first."""


class _FlatResult(coco.Entry):
    keypoints: list[float] | None = None


class _NestedResult(coco.Entry):
    keypoints: list[list[float]] | None = None


def read_pose_draft(members: Sequence[Member], name: str, catalogue: Catalogue) -> tuple[Draft, list[str]]:
    members, reader = [as_utf8(member) for member in members], _Reader(catalogue)
    candidates, per_image = [], []
    for member in members:
        stem = yolo_text.text_stem(member)
        if stem != member.path and (names_an_image(stem, catalogue) or YOLO_LINE.match(member.data)):
            per_image.append(member)
        elif candidate := reader.json(member) or reader.table(member):
            candidates.append(candidate)
    if per_image:
        candidates.append(Candidate(per_image, partial(reader.text_files, per_image, name)))
    forms = (
        f"Send COCO keypoint results as JSON, a table with the columns {reader.header}, "
        "or Ultralytics' text files."
    )
    return read_only_one(candidates, members, name, forms)


class _Reader:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue, self._names = catalogue, catalogue.classes[0].keypoints
        self._count = len(self._names)
        self._columns = {
            f"{name}_{axis}": (folded(name) + axis, axis + folded(name))
            for name in self._names
            for axis in "xy"
        }
        self._synonyms = {**detection_table.SHARED_COLUMNS, **self._columns}
        self._only_class = catalogue.classes[0].name if len(catalogue.classes) == 1 else None
        self.header = printable(",".join(["image,class,score", *list(self._columns)[:4]])) + ",…"

    def json(self, member: Member) -> Candidate | None:
        read_list, read_whole = (
            partial(read, entries=self._entries, coordinates=2 * self._count)
            for read in (coco.read_results, coco.read_document)
        )
        return json_document(member, read_list, read_whole)

    def table(self, member: Member) -> Candidate | None:
        header = find_header(member.data, self._synonyms)
        if header is None or b"\0" in member.data[:4096]:
            return None
        return Candidate([member], partial(self._read_table, member, header), not self._missing(header))

    def text_files(self, members: Sequence[Member], name: str) -> Draft:
        """Lines of `class cx cy w h`, each keypoint's `x y [score]`, and `[score]`, in fractions."""
        yolo_text.check_one_file_each([member for member in members if member.data], name, self._catalogue)
        check_line_count((member.data for member in members), name)
        draft = Draft(name, boxes="centred fractions", classes_from_zero=True, coordinates=2 * self._count)
        read_numbers, layout = NumberReader(), None
        stemmed = ((member, yolo_text.text_stem(member)) for member in members)
        for lines, stems, place in yolo_text.line_batches(stemmed):
            width, step = layout = layout or self._layout(len(lines[0].split()), place)
            columns = even_columns(lines, None, width)
            if not columns:
                odd = next((at for at, line in enumerate(lines) if len(line.split()) != width), 0)
                raise Refused(f"{place(odd)}: the first line has {width} values, but not this one. Mend it.")
            end = _BEFORE_KEYPOINTS + step * self._count
            coordinates = [
                read_numbers(columns[start + axis], place, "a keypoint")
                for start in range(_BEFORE_KEYPOINTS, end, step)
                for axis in (0, 1)
            ]
            scores = read_numbers(columns[end], place, "the score") if width > end else None
            draft.add(Batch(stems, columns[0], np.stack(coordinates, axis=1), scores, place))
        return draft

    def _layout(self, width: int, place: Place) -> tuple[int, int]:
        """How many values a line has, and how many a keypoint."""
        steps = [step for step in (2, 3) if width - _BEFORE_KEYPOINTS - step * self._count in (0, 1)]
        if len(steps) != 1:
            raise Refused(
                f"{place(0)}: the line has {width} values. Write `class cx cy w h`, then `x y score` for "
                f"each of the {self._count} keypoints, and the skeleton's score."
            )
        return width, steps[0]

    def _entries(self, data: bytes | msgspec.Raw, name: str, entry: str) -> Iterator[Batch]:
        head = bytes(memoryview(data)[:4096])
        is_nested = bool(_NESTED.search(head))
        decode = coco.decoder_for(head, _NestedResult if is_nested else _FlatResult)
        for count, results in decode_list(data, decode, name, entry):
            if not results:
                continue
            place = partial(coco.entry_place, name, entry, count)
            images, classes = coco.references_of(results)
            if self._only_class and None in classes:
                classes = [self._only_class if one is None else one for one in classes]
            lists = [result.keypoints for result in results]
            coco.require({"image_id": images, "category_id": classes, "keypoints": lists}, place, _EXAMPLE)
            points = self._points(self._flattened(lists, place) if is_nested else lists, place)
            yield Batch(images, classes, points, score_column([result.score for result in results]), place)

    def _flattened(self, lists: list[list[list[float]]], place: Place) -> list[list[float]]:
        for position, points in enumerate(lists):
            if len(points) != self._count or not set(map(len, points)) <= {2, 3}:
                raise self._wrong_count(place(position), f"{len(points)} lists")
        return [[value for point in points for value in point[:2]] for points in lists]

    def _points(self, lists: list[Any], place: Place) -> NDArray[np.float64]:
        width = len(lists[0]) if len(lists[0]) == 2 * self._count else 3 * self._count
        if set(map(len, lists)) != {width}:
            odd = next(at for at, values in enumerate(lists) if len(values) != width)
            raise self._wrong_count(place(odd), f"{len(lists[odd])} values")
        values, step = packed_lists(lists), width // self._count
        points = np.empty((len(lists), 2 * self._count))
        points[:, 0::2], points[:, 1::2] = values[:, 0::step], values[:, 1::step]
        return points

    def _wrong_count(self, place: str, found: str) -> Refused:
        return Refused(
            f"{place}: `keypoints` has {found}, which does not fit this skeleton of {self._count} points. "
            f"Give x, y and a score for each of {printable(', '.join(self._names), 300)}, in that order."
        )

    def _missing(self, header: Header) -> list[str]:
        found = header.columns.keys()
        missing = detection_table.missing_references(header)
        missing = [field for field in missing if not (field == "class" and self._only_class)]
        return missing + [column for column in self._columns if column not in found]

    def _read_table(self, member: Member, header: Header) -> Draft:
        if missing := self._missing(header):
            raise Refused(
                f"{member.name}, line {header.line}: there is no column for {printable(', '.join(missing))}. "
                f"Name the columns {self.header}"
            )
        of_keypoints = [folded(name) for name in self._names]  # Such as nose_score, which is not read.
        refuse_unknown_score_column(member.data, member.name, header, self._synonyms, of_keypoints)
        draft = Draft(member.name, coordinates=2 * self._count)
        implied = self._only_class if "class" in detection_table.missing_references(header) else None
        for all_rows in read_table(member.data, member.name, header):
            rows = detection_table.with_objects(all_rows, list(self._columns))
            points = np.stack([rows.numbers(column) for column in self._columns], axis=1)
            scores = rows.numbers("score") if any(rows.cells.get("score", ())) else None
            classes = [implied] * len(points) if implied else detection_table.class_references(rows)
            draft.add(Batch(detection_table.image_references(rows), classes, points, scores, rows.place))
        return draft
