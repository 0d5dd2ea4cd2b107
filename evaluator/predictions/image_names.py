"""Which image a team means by an id, an alias, a file name, a stem or a path."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from evaluator.errors import Refused
from evaluator.predictions.listing import published_name
from evaluator.predictions.references import Reference, as_number
from evaluator.splits.split import Catalogue
from evaluator.text import quoted

IMAGE_SUFFIXES = frozenset(
    {".bmp", ".gif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
)

WITHDRAWN = -1
"""The row of an image that an earlier version of the split had."""
_UNKNOWN = -2
_AMBIGUOUS = -3
_EXAMPLES = 3
_MAX_FOLDERS = 8
_NUMERIC_NAME = re.compile(r"[\n/\\]\d+[.\n]")

Key = TypeVar("Key")


class FoundImages(NamedTuple):
    rows: NDArray[np.int32]
    notices: tuple[str, ...]


def find_images(
    references: Sequence[Reference], catalogue: Catalogue, file_name: str, *, cut_at_dot: bool = False
) -> FoundImages:
    """A row or WITHDRAWN for each of a file's distinct references. Any other is refused.

    `cut_at_dot` is for darknet, which keeps a name only up to its first dot.
    """
    index = _index_of(catalogue)
    numbers = [ref for ref in references if isinstance(ref, int)]
    if len(numbers) == len(references):
        found, notices = index.number_rows(numbers)
    else:
        found, notices = _mixed_rows(references, index, cut_at_dot)
    rows = np.array(found, np.int32)
    if (rows == _AMBIGUOUS).any():
        raise _ambiguous(references[int(np.argmax(rows == _AMBIGUOUS))], file_name, cut_at_dot)
    if (rows == _UNKNOWN).any():
        unknown = [references[position] for position in np.flatnonzero(rows == _UNKNOWN).tolist()]
        raise _unknown(unknown, len(references), catalogue, file_name)
    return FoundImages(rows, notices)


def names_an_image(text: str, catalogue: Catalogue) -> bool:
    return _index_of(catalogue).name_row(text) != _UNKNOWN


def _mixed_rows(
    references: Sequence[Reference], index: "_Index", cut_at_dot: bool
) -> tuple[list[int], tuple[str, ...]]:
    rows = [_UNKNOWN if isinstance(ref, int) else index.name_row(ref) for ref in references]
    if cut_at_dot:
        rows = [
            index.cut_names.get(str(ref), row) if row == _UNKNOWN else row
            for ref, row in zip(references, rows, strict=True)
        ]
    numbers = {
        position: number
        for position, ref in enumerate(references)
        if (number := ref if isinstance(ref, int) else as_number(_base_name(ref))) is not None
    }
    if all(rows[position] != _UNKNOWN for position in numbers):
        return rows, ()
    # Digits that are not all names are all read as numbers, so that one file never mixes the two meanings.
    found, notices = index.number_rows(list(numbers.values()))
    for position, row in zip(numbers, found, strict=True):
        rows[position] = row
    return rows, notices


class _Index:
    """Look-up tables, each built when a file first needs it."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._images = catalogue.images
        self._aliases = [] if catalogue.aliases is None else catalogue.aliases.tolist()
        self._withdrawn = catalogue.withdrawn or {}

    def number_rows(self, numbers: list[int]) -> tuple[list[int], tuple[str, ...]]:
        """One meaning holds for a whole file: the first under which the fewest numbers are unknown."""
        best: list[int] = []
        for table in self._numberings():
            rows = [table.get(number, _UNKNOWN) for number in numbers]
            if not best or rows.count(_UNKNOWN) < best.count(_UNKNOWN):
                best = rows
            if _UNKNOWN not in rows:
                break
        if not best or self._aliases or any(number not in self._numeric_stems for number in numbers):
            return best, ()
        if best == [self._numeric_stems[number] for number in numbers]:
            return best, ()
        return best, (
            "The image numbers were read as ids, but they also fit the file names of other images. "
            "If they are file names, send them as text with their suffix.",
        )

    def name_row(self, text: str) -> int:
        if text in self._exact_names:
            return self._exact_names[text]
        row = _longest_match(text.replace("\\", "/"), self._exact_names)
        return row if row != _UNKNOWN else _longest_match(_folded(text), self._folded_names)

    @cached_property
    def cut_names(self) -> dict[str, int]:
        return self._table(lambda name: _base_name(name).partition(".")[0])

    def _numberings(self) -> Iterator[dict[int, int]]:
        if self._aliases:
            yield self._by_alias
        yield self._by_id
        if self._aliases:
            yield self._by_id | self._by_alias
        yield self._numeric_stems

    @cached_property
    def _by_id(self) -> dict[int, int]:
        ids = self._images.ids.tolist()
        return dict.fromkeys(self._withdrawn.values(), WITHDRAWN) | dict(
            zip(ids, range(len(ids)), strict=True)
        )

    @cached_property
    def _by_alias(self) -> dict[int, int]:
        withdrawn = {
            number: WITHDRAWN for key in self._withdrawn if (number := _stem_number(key)) is not None
        }
        return withdrawn | {alias: row for row, alias in enumerate(self._aliases)}

    @cached_property
    def _numeric_stems(self) -> dict[int, int]:
        """Ultralytics writes the stem 00042 as the number 42."""
        if not _NUMERIC_NAME.search("\n".join(("", *self._images.names, *self._withdrawn, ""))):
            return {}
        stems = self._table(_stem_number)
        return {number: row for number, row in stems.items() if number is not None}

    @cached_property
    def _exact_names(self) -> dict[str, int]:
        return self._spellings(str)

    @cached_property
    def _folded_names(self) -> dict[str, int]:
        return self._spellings(_folded)

    def _spellings(self, spell: Callable[[str], str]) -> dict[str, int]:
        """Where two spellings meet, the more complete one wins."""
        return (
            self._table(lambda name: _stem(_base_name(spell(name))))
            | self._table(lambda name: _base_name(spell(name)))
            | self._table(lambda name: _stem(spell(name)))
            | self._table(spell)
            | {str(alias): row for row, alias in enumerate(self._aliases)}
        )

    def _table(self, key_of: Callable[[str], Key]) -> dict[Key, int]:
        table: dict[Key, int] = {}
        for row, key in enumerate(map(key_of, self._images.names)):
            table[key] = _AMBIGUOUS if key in table else row
        return dict.fromkeys(map(key_of, self._withdrawn), WITHDRAWN) | table


_INDEXES: WeakKeyDictionary[Catalogue, _Index] = WeakKeyDictionary()


def _index_of(catalogue: Catalogue) -> _Index:
    if catalogue not in _INDEXES:
        _INDEXES[catalogue] = _Index(catalogue)
    return _INDEXES[catalogue]


def _longest_match(path: str, table: dict[str, int]) -> int:
    parts = path.rsplit("/", _MAX_FOLDERS)
    for first in range(len(parts)):
        name = "/".join(parts[first:])
        for key in (name, _stem(name)):
            if key in table:
                return table[key]
    return _UNKNOWN


def _folded(name: str) -> str:
    """What is left of a name after other file systems: Windows has no colons, and macOS splits accents."""
    return unicodedata.normalize("NFKC", name).strip().casefold().replace("\\", "/").replace(":", "_")


def _base_name(path: str) -> str:
    return path.rpartition("/")[2].rpartition("\\")[2]


def _stem(name: str) -> str:
    """Stems hold dots, so only an image's suffix comes off."""
    stem, dot, suffix = name.rpartition(".")
    return stem if dot + suffix.lower() in IMAGE_SUFFIXES else name


def _stem_number(name: str) -> int | None:
    return as_number(_stem(_base_name(name)))


def _ambiguous(reference: Reference, file_name: str, cut_at_dot: bool) -> Refused:
    if cut_at_dot:
        return Refused(
            f"{file_name}: {quoted(reference)} fits several images, because `darknet detector valid` cuts "
            "names at their first dot. Use `darknet detector test -out result.json`, which keeps them whole."
        )
    return Refused(f"{file_name}: {quoted(reference)} fits several images. Give each one's full name or id.")


def _unknown(unknown: list[Reference], total: int, catalogue: Catalogue, file_name: str) -> Refused:
    message = (
        f"{file_name}: the split does not have {len(unknown):,} of the {total:,} images that are named, "
        f"such as {', '.join(map(quoted, unknown[:_EXAMPLES]))}. Name images by id, file name or stem"
    )
    if catalogue.aliases is not None:
        # The first rows would give away the order of the split's own ids.
        ids, rows = catalogue.aliases, np.argsort(catalogue.aliases)[:_EXAMPLES].tolist()
    else:
        ids, rows = catalogue.images.ids, [] if catalogue.hidden else range(len(catalogue.images))[:_EXAMPLES]
    examples = ", ".join(f"{ids[row]} or {quoted(published_name(catalogue, row))}" for row in rows)
    own_numbering = all(isinstance(reference, int) for reference in unknown)
    return Refused(
        f"{message}{f', such as {examples}' if examples else ''}."
        + " If the ids are your own numbering, send file names instead." * own_numbering
    )
