"""Text files of YOLO's tools: one for each image, or from `darknet detector valid` one for each class."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from evaluator.errors import Refused
from evaluator.predictions.draft import Batch, Draft
from evaluator.predictions.image_names import WITHDRAWN, find_images
from evaluator.predictions.text_rows import (
    BLOCK_BYTES,
    NumberReader,
    Places,
    check_line_count,
    even_columns,
    line_blocks,
)
from evaluator.predictions.unpacking import Member
from evaluator.splits.split import Catalogue

_YOLO_FIELDS = ("cx", "cy", "w", "h")
_DARKNET_FIELDS = ("the score", "x1", "y1", "x2", "y2")


def text_stem(member: Member) -> str:
    return member.path[:-4] if member.path.lower().endswith(".txt") else member.path


def read_yolo_text(members: Sequence[Member], name: str, catalogue: Catalogue) -> Draft:
    """Lines of `class cx cy w h [score]`, in fractions of the image."""
    check_one_file_each([member for member in members if member.data], name, catalogue)
    check_line_count((member.data for member in members), name)
    draft = Draft(name, boxes="centred fractions", classes_from_zero=True)
    read_numbers = NumberReader()
    for lines, stems, place in line_batches((member, text_stem(member)) for member in members):
        table = even_columns(lines, None, 6) or even_columns(lines, None, 5)
        if not table:
            raise _uneven_lines(lines, place)
        classes, *columns = table
        boxes = [
            read_numbers(column, place, what) for column, what in zip(columns, _YOLO_FIELDS, strict=False)
        ]
        scores = read_numbers(columns[4], place, "the score") if len(columns) == 5 else None
        draft.add(Batch(stems, classes, np.stack(boxes, axis=1), scores, place))
    return draft


def read_darknet_valid(members: Sequence[tuple[Member, str]], name: str) -> Draft:
    """Lines of `name score x1 y1 x2 y2`, with pixels counted from 1. Each file comes with its class."""
    seen: dict[str, Member] = {}
    for member, class_name in members:
        if (first := seen.setdefault(class_name.casefold(), member)) is not member:
            raise Refused(f"{first.name} and {member.name} are for the same class. Send one run's files.")
    check_line_count((member.data for member, _ in members), name)
    draft = Draft(name, names_cut_at_dot=True)
    read_numbers = NumberReader()
    for lines, classes, place in line_batches(members):
        images, *columns = even_columns(lines, None, 6) or _split_from_the_right(lines, place)
        scores, x1, y1, x2, y2 = map(read_numbers, columns, [place] * 5, _DARKNET_FIELDS)
        draft.add(Batch(images, classes, np.stack([x1 - 1, y1 - 1, x2 - x1, y2 - y1], axis=1), scores, place))
    return draft


def _split_from_the_right(lines: list[str], place: Places) -> list[Sequence[str]]:
    """A name may hold spaces."""
    rows = [line.rsplit(None, 5) for line in lines]
    for position, row in enumerate(rows):
        if len(row) < 6:
            raise Refused(f"{place(position)}: the line is incomplete. Write `name score x1 y1 x2 y2`.")
    return list(zip(*rows, strict=True))


def line_batches(members: Iterable[tuple[Member, str]]) -> Iterator[tuple[list[str], list[str], Places]]:
    """The lines of many small files together, each with what its file stands for."""
    lines: list[str] = []
    meanings: list[str] = []
    files: list[str] = []
    numbers: list[int] = []
    characters = 0
    for member, meaning in members:
        for block, block_numbers in line_blocks(member.data, member.name):
            lines += block
            meanings += [meaning] * len(block)
            files += [member.name] * len(block)
            numbers += block_numbers
            characters += sum(map(len, block))
            if characters >= BLOCK_BYTES:
                yield lines, meanings, Places(files, np.array(numbers, np.int32))
                lines, meanings, files, numbers, characters = [], [], [], [], 0
    if lines:
        yield lines, meanings, Places(files, np.array(numbers, np.int32))


def check_one_file_each(members: Sequence[Member], name: str, catalogue: Catalogue) -> None:
    rows = find_images([text_stem(member) for member in members], catalogue, name).rows
    seen: dict[int, Member] = {}
    for member, row in zip(members, rows.tolist(), strict=True):
        if row != WITHDRAWN and (first := seen.setdefault(row, member)) is not member:
            raise Refused(f"{first.name} and {member.name} are for the same image. Send one run's files.")


def _uneven_lines(lines: list[str], place: Places) -> Refused:
    rows = [line.split(None, 6) for line in lines]
    for position, row in enumerate(rows):
        if "\0" in lines[position]:
            return Refused(f"{place(position)}: this is not text. Write the file again.")
        if len(row) not in (5, 6):
            count = "more than 6" if len(row) > 6 else len(row)
            return Refused(
                f"{place(position)}: the line has {count} values. Write `class cx cy w h score` with spaces "
                "between, and without masks, keypoints or track ids."
            )
    unscored = next(position for position, row in enumerate(rows) if len(row) == 5)
    return Refused(
        f"{place(unscored)}: the score is missing, but other lines have one. Give every line a score."
    )
