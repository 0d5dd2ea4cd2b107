"""The syntax of a darknet .cfg: `[sections]` of `key=value` lines."""

import math
import re
from dataclasses import dataclass, field

from evaluator.errors import Refused
from evaluator.text import quoted

_LARGEST_NUMBER = 100_000


@dataclass(frozen=True)
class Section:
    file_name: str
    line: int
    kind: str
    entries: dict[str, list[tuple[int, str]]] = field(default_factory=dict)
    """By key, each line that sets it and the value there."""

    def refusal(self, problem: str, key: str | None = None) -> Refused:
        line = self.entries[key][-1][0] if key in self.entries else self.line
        return Refused(f"{self.file_name}, line {line}: {problem}")

    def word(self, key: str, default: str | None = None) -> str:
        values = {value for _, value in self.entries.get(key, [])}
        if len(values) > 1:
            raise self.refusal(
                f"`{key}` is set twice in this [{self.kind}], to different values. Keep one.", key
            )
        if values:
            return values.pop()
        if default is None:
            raise self.refusal(f"this [{self.kind}] has no `{key}`. Add a line `{key}=…`.")
        return default

    def numbers(self, key: str, default: str | None = None) -> list[float]:
        text = self.word(key, default)
        try:
            numbers = [float(part) for part in text.removesuffix(",").split(",")]
        except ValueError:
            numbers = [math.nan]
        if not all(abs(number) <= _LARGEST_NUMBER for number in numbers):
            raise self.refusal(
                f"`{key}` is {quoted(text)}, but takes numbers of at most {_LARGEST_NUMBER:,}.", key
            )
        return numbers

    def number(self, key: str, default: float | None = None, *, least: float = 0) -> float:
        number, *others = self.numbers(key, None if default is None else str(default))
        if others or number < least:
            raise self.refusal(f"`{key}` must be one number, {least} or more.", key)
        return number

    def integers(self, key: str, default: str | None = None) -> list[int]:
        return [self._whole(key, number) for number in self.numbers(key, default)]

    def integer(self, key: str, default: int | None = None, *, least: int = 1) -> int:
        return self._whole(key, self.number(key, default, least=least))

    def flag(self, key: str) -> bool:
        return self.integer(key, 0, least=0) > 0

    def _whole(self, key: str, number: float) -> int:
        if not number.is_integer():
            raise self.refusal(f"`{key}` takes whole numbers, not {number}.", key)
        return int(number)


def split_sections(text: str, file_name: str) -> list[Section]:
    sections: list[Section] = []
    for number, raw_line in enumerate(text.splitlines(), start=1):
        line = re.sub(r"\s|[#;].*", "", raw_line).casefold()
        if header := re.fullmatch(r"\[(\w{1,40})\]", line):
            sections.append(Section(file_name, number, header[1]))
        elif sections and "=" in line:
            key, _, value = line.partition("=")
            sections[-1].entries.setdefault(key, []).append((number, value))
        elif line:
            expected = "a [section] or a `key=value` line" if sections else "[net], as a darknet .cfg begins"
            raise Refused(f"{file_name}, line {number}: expected {expected}, but found {quoted(raw_line)}.")
    return sections
