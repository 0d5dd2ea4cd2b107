"""Which images of a new split are copies of public ones."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec

from curation.sheets import Tile, contact_sheet
from evaluator.splits.near_copies import THUMBNAIL_SIZE, Signature, find_copies, signatures_of
from evaluator.splits.pictures import read_thumbnails

Item = TypeVar("Item")
Progress = Callable[[str, int], AbstractContextManager[Callable[[], None]]]

_PAIRS_ON_A_SHEET = 300


class Match(msgspec.Struct):
    image: str
    public: str
    """The file's path."""
    similarity: float
    identical: bool


class Overlap(NamedTuple):
    images: int
    public_images: int
    matches: list[Match]
    """The closest first."""
    featureless: list[str]
    """Too blank for anything but an identical copy to be recognised."""


def find_overlap(new: Mapping[str, Path], public: Sequence[Path], progress: Progress) -> Overlap:
    def gathered(title: str, total: int, items: Iterable[Item]) -> list[Item]:
        found = []
        with progress(title, total) as advance:
            for item in items:
                found.append(item)
                advance()
        return found

    def read(title: str, files: Sequence[Path]) -> list[Signature]:
        return gathered(title, len(files), signatures_of(read_thumbnails(files, THUMBNAIL_SIZE)))

    names, signatures = list(new), read("Reading new images", list(new.values()))
    copies = gathered("Comparing", len(new), find_copies(signatures, read("Reading public images", public)))
    matches = [
        Match(names[copy.new], str(public[copy.public]), round(copy.similarity, 3), copy.is_identical)
        for copy in filter(None, copies)
    ]
    matches.sort(key=lambda match: (-match.similarity, not match.identical))
    featureless = [
        name for row, name in enumerate(names) if signatures[row].detail is None and not copies[row]
    ]
    return Overlap(len(new), len(public), matches, featureless)


def pair_sheet(matches: Sequence[Match], new: Mapping[str, Path]) -> bytes:
    """Of too many, the least alike: those are the ones to doubt."""
    pairs = [
        [
            Tile(new[match.image], match.image, "new"),
            Tile(Path(match.public), match.public, f"public, {likeness(match)}"),
        ]
        for match in matches[::-1][:_PAIRS_ON_A_SHEET]
    ]
    title = (
        f"{len(pairs):,} of {len(matches):,} matches, each beside the new image (framed), the weakest first"
    )
    return contact_sheet(title, pairs, abreast=3)


def likeness(match: Match) -> str:
    return "identical" if match.identical else f"similarity {match.similarity:.2f}"
