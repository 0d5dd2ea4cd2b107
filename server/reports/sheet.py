"""A report in words, as plain blocks. HTML and PDF both draw these, so the two always say the same."""

from typing import Literal

import msgspec

Tone = Literal["", "good", "warn", "bad", "info"]


class Cell(msgspec.Struct, frozen=True):
    text: str = ""
    small: str = ""
    """A second line."""
    tone: Tone = ""
    """With one, the text is a badge."""
    marks: tuple[str, ...] = ()
    """Warnings beneath the text."""
    link: str = ""
    """A section's anchor."""
    is_code: bool = False
    whisker: tuple[float, float, float] | None = None
    """The low end, the value and the high end, in percent of the cell's width."""


class Column(msgspec.Struct, frozen=True):
    label: str
    kind: Literal["name", "text", "tight", "number", "drawn"] = "text"


class Table(msgspec.Struct, frozen=True, tag="table"):
    title: str
    columns: list[Column]
    rows: list[list[Cell] | str]
    """A string heads the rows that follow it."""


class Facts(msgspec.Struct, frozen=True, tag="facts"):
    items: list[tuple[str, Cell]]


class Paragraph(msgspec.Struct, frozen=True, tag="paragraph"):
    text: str
    tone: Tone = ""
    """With one, it is a notice."""
    is_hint: bool = False


Block = Table | Facts | Paragraph


class Section(msgspec.Struct, frozen=True):
    anchor: str
    title: str
    blocks: list[Block]
    badge: Cell | None = None
    cards: list["Section"] = []


class Sheet(msgspec.Struct, frozen=True):
    eyebrow: str
    title: str
    badge: Cell
    byline: str
    notices: list[Paragraph]
    tiles: list[tuple[str, Cell]]
    sections: list[Section]
