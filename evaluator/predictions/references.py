"""A column of image or class references, kept as its distinct values and a code per row."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from evaluator.errors import Refused
from evaluator.predictions.limits import MAX_DISTINCT_NAMES

Reference = int | str
References = Sequence[Reference] | NDArray[np.int64]


class _Codes(dict[Reference, int]):
    def __missing__(self, reference: Reference) -> int:
        code = self[reference] = len(self)
        return code


class ReferenceColumn:
    def __init__(self, file_name: str) -> None:
        self._file_name = file_name
        self._codes = _Codes()
        self._coded: list[NDArray[np.int32]] = [np.empty(0, np.int32)]
        self._numbers: list[NDArray[np.int64]] = []

    def extend(self, references: References) -> None:
        if isinstance(references, np.ndarray):
            self._numbers.append(references)
        else:
            self._code_numbers()
            self._coded.append(self._code(references))

    def finish(self) -> tuple[list[Reference], NDArray[np.int32]]:
        """The distinct references, and each row's position among them."""
        self._code_numbers()
        return list(self._codes), np.concatenate(self._coded)

    def _code(self, references: Sequence[Reference]) -> NDArray[np.int32]:
        codes = np.fromiter(map(self._codes.__getitem__, references), np.int32, len(references))
        if len(self._codes) > MAX_DISTINCT_NAMES:
            raise Refused(
                f"{self._file_name} names over {MAX_DISTINCT_NAMES:,} different images or classes. "
                "Check that each value is in the right field."
            )
        return codes

    def _code_numbers(self) -> None:
        """Numbers wait until they can be coded together, with one look-up for each distinct one."""
        numbers = np.concatenate(self._numbers) if self._numbers else np.empty(0, np.int64)
        self._numbers = []
        if not len(numbers):
            return
        if numbers.min() >= 0 and numbers.max() < 1024:
            present = np.bincount(numbers) > 0
            table = np.zeros(len(present), np.int32)
            table[present] = self._code(np.flatnonzero(present).tolist())
            self._coded.append(table[numbers])
        else:
            # An image's detections mostly follow each other, which leaves far less to sort.
            starts = np.flatnonzero(np.r_[True, numbers[1:] != numbers[:-1]])
            distinct, positions = np.unique(numbers[starts], return_inverse=True)
            codes = self._code(distinct[: MAX_DISTINCT_NAMES + 1].tolist())
            self._coded.append(np.repeat(codes[positions], np.diff(starts, append=len(numbers))))


def as_number(text: str) -> int | None:
    """Spreadsheets and data frames write 3 as 3.0."""
    digits = text.strip().removesuffix(".0")
    return int(digits) if digits.isdecimal() and len(digits) < 19 else None
