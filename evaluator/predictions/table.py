"""CSV and TSV, as programs and spreadsheets save them. Columns are found by their headings."""

import csv
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaluator.errors import Refused
from evaluator.predictions.fields import Synonyms, folded, match_fields
from evaluator.predictions.text_rows import (
    BLOCK_BYTES,
    NumberReader,
    Places,
    check_line_count,
    even_columns,
    line_blocks,
)
from evaluator.text import quoted

_SEPARATORS = ",;\t| "
_MAX_TITLE_LINES = 30
_MIN_KNOWN_HEADINGS = 2


class Header(NamedTuple):
    line: int
    separator: str
    headings: list[str]
    columns: dict[str, int]
    """Each field that is there, and its position."""


class Rows(NamedTuple):
    cells: dict[str, Sequence[str]]
    """By field."""
    place: Places
    read_numbers: NumberReader

    def numbers(self, field: str) -> NDArray[np.float64]:
        """NaN for an empty cell."""
        return self.read_numbers(self.cells[field], self.place, field)


def find_header(data: bytes, synonyms: Synonyms) -> Header | None:
    """Of the first lines, under each separator, the one with the most known headings."""
    best: Header | None = None
    lines = data[:BLOCK_BYTES].decode(errors="replace").splitlines()[:_MAX_TITLE_LINES]
    for number, line in enumerate(lines, start=1):
        if "{" in line:  # JSON and YAML have the same words as keys.
            continue
        for separator in (separator for separator in _SEPARATORS if separator in line):
            [headings] = csv.reader([line.lstrip("#")], delimiter=separator, skipinitialspace=True)
            found = match_fields(headings, synonyms)
            if len(found) > (len(best.columns) if best else _MIN_KNOWN_HEADINGS - 1):
                best = Header(number, separator, headings, {key: headings.index(found[key]) for key in found})
        if best and len(best.columns) > 4:
            break
    return best


def read_table(data: bytes, name: str, header: Header) -> Iterator[Rows]:
    """The rows below the header, a batch at a time. The data is UTF-8."""
    _check_headings(header, name)
    check_line_count([data], name)
    read_numbers = NumberReader()
    for lines, numbers in line_blocks(data, name):
        if numbers[0] <= header.line:
            above = sum(number <= header.line for number in numbers)
            lines, numbers = lines[above:], numbers[above:]
        columns: Sequence[Sequence[str]] | None = _plain_columns(lines, header)
        if not columns:
            columns, numbers = _any_columns(lines, numbers, header, name)
        if numbers:
            cells = {field: columns[position] for field, position in header.columns.items()}
            yield Rows(cells, Places([name], np.array(numbers, np.int32)), read_numbers)


def _check_headings(header: Header, name: str) -> None:
    headings = [folded(heading) for heading in header.headings]
    for position in header.columns.values():
        if headings.count(headings[position]) > 1:
            raise Refused(
                f"{name}, line {header.line}: two columns are called {quoted(header.headings[position])}. "
                "Remove or rename one."
            )


def _plain_columns(lines: list[str], header: Header) -> list[list[str]] | None:
    """The quick way, for lines with no quotes, no padding and nothing to leave out."""
    text = header.separator + header.separator.join(lines)
    if '"' in text or f"{header.separator} " in text:
        return None
    columns = even_columns(lines, header.separator, len(header.headings))
    return columns if columns and all(columns[0]) and header.headings[0] not in columns[0] else None


def _any_columns(
    lines: list[str], numbers: Sequence[int], header: Header, name: str
) -> tuple[list[Sequence[str]], list[int]]:
    """Leaves out rows of empty cells, and the header where joined files repeat it."""
    kept = [
        (
            row if len(row) == len(header.headings) else _fitted(row, header, f"{name}, line {number:,}"),
            number,
        )
        for row, number in zip(*_split(lines, numbers, header, name), strict=True)
        if row != header.headings and "".join(row).strip()
    ]
    return list(zip(*(row for row, _ in kept), strict=True)), [number for _, number in kept]


def _split(
    lines: list[str], numbers: Sequence[int], header: Header, name: str
) -> tuple[list[list[str]], Sequence[int]]:
    reader = csv.reader(lines, delimiter=header.separator, skipinitialspace=True, strict=True)
    try:
        rows = list(reader)
    except csv.Error:
        raise Refused(
            f"{name}, line {numbers[reader.line_num - 1]:,} or above: a quote is out of place or never "
            "closed. Mend it, or check that the file is not cut off."
        ) from None
    if len(rows) < len(lines):  # A quoted cell runs over several lines.
        ended = (f"{line}\n" for line in lines)
        reader = csv.reader(ended, delimiter=header.separator, skipinitialspace=True)
        numbered = [(row, numbers[reader.line_num - 1]) for row in reader]
        rows, numbers = [row for row, _ in numbered], [number for _, number in numbered]
    return rows, numbers


def _fitted(row: list[str], header: Header, place: str) -> list[str]:
    """Only cells that are empty, or that no field needs, may be missing or over."""
    width = len(header.headings)
    if "".join(row[width:]).strip() or len(row) <= max(header.columns.values()):
        mend = "Write numbers with a decimal point." if len(row) > width else "Complete or remove the line."
        raise Refused(f"{place}: the header has {width} columns, but this line has {len(row)}. {mend}")
    return (row + [""] * width)[:width]
