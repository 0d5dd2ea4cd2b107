"""Lines of text, a block at a time, and the numbers in them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evaluator.byte_sizes import MEGABYTE
from evaluator.errors import Refused
from evaluator.predictions.limits import MAX_DETECTIONS, MAX_ENTRY_BYTES
from evaluator.text import quoted

BLOCK_BYTES = 64 * 1024
_SPARE_LINES = 100
"""For titles and a header."""
_LINE_END = re.compile(rb"\r*\n|\r")


@dataclass(frozen=True, eq=False)
class Places:
    """Where each row of a batch was read."""

    files: Sequence[str]
    lines: NDArray[np.int32]

    def __call__(self, position: int) -> str:
        return f"{self.files[position if len(self.files) > 1 else 0]}, line {self.lines[position]:,}"


def check_line_count(files: Iterable[bytes], name: str) -> None:
    """Refuses at once what would otherwise be refused after seconds of reading."""
    if sum(data.count(b"\n") or data.count(b"\r") for data in files) > MAX_DETECTIONS + _SPARE_LINES:
        raise Refused(
            f"{name} has more lines than the limit of {MAX_DETECTIONS // 10**6} million predictions. "
            "Leave out empty lines and predictions with very low scores."
        )


def line_blocks(data: bytes, name: str) -> Iterator[tuple[list[str], Sequence[int]]]:
    """The lines that are not blank, and their numbers."""
    start, first = 0, 1
    while start < len(data):
        cut = _LINE_END.search(data, start + BLOCK_BYTES, start + MAX_ENTRY_BYTES)
        if not cut and len(data) - start > MAX_ENTRY_BYTES:
            raise Refused(
                f"{name}: a line is over the limit of {MAX_ENTRY_BYTES // MEGABYTE} MB. Break it up."
            )
        end = cut.end() if cut else len(data)
        lines = data[start:end].decode(errors="replace").splitlines()
        if all(map(str.strip, lines)):
            yield lines, range(first, first + len(lines))
        elif numbers := [number for number, line in enumerate(lines, first) if line.strip()]:
            yield [lines[number - first] for number in numbers], numbers
        start, first = end, first + len(lines)


def even_columns(lines: Sequence[str], separator: str | None, width: int) -> list[list[str]] | None:
    """The columns, if every line has `width` values. One split is far quicker than a list for each line."""
    gap = separator or " "
    text = f"{gap}\0{gap}".join(lines)
    cells = text.split(separator)
    breaks = len(lines) - 1
    if len(cells) != width * len(lines) + breaks or text.count("\0") != breaks:
        return None
    if cells[width :: width + 1].count("\0") != breaks:
        return None
    return [cells[column :: width + 1] for column in range(width)]


class NumberReader:
    """Reads the numbers of one file, with a decimal point or a decimal comma but never both."""

    def __init__(self) -> None:
        self._marks: set[str] = set()

    def __call__(self, cells: Sequence[str], place: Places, what: str) -> NDArray[np.float64]:
        """An empty cell gives NaN."""
        text = "\n".join(cells)
        self._marks.update(mark for mark in ".," if mark in text)
        if len(self._marks) > 1:
            odd = next(
                position for position, cell in enumerate(cells) if ("," if "," in text else ".") in cell
            )
            raise Refused(
                f"{place(odd)}: {what} is {quoted(cells[odd])}, but the file has numbers with points and "
                "with commas. Use one decimal mark, and no thousands separators."
            )
        plain = [cell.replace(",", ".") for cell in cells] if "," in text else cells
        try:
            return np.fromiter(map(float, plain), np.float64, len(plain))
        except ValueError:
            return np.array([_number(cell, place, position, what) for position, cell in enumerate(plain)])


def _number(cell: str, place: Places, position: int, what: str) -> float:
    try:
        return float(cell.replace("−", "-").strip() or "nan")
    except ValueError:
        raise Refused(f"{place(position)}: {what} is {quoted(cell)}. Write a plain, finite number.") from None
