"""Choosing and grouping images by their metadata, in any letter case."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from evaluator.errors import Refused
from evaluator.splits.split import Images
from evaluator.tracks.protocol import Mask

MIN_RECORDINGS = 20
_NAMED_IN_MESSAGES = 30


class Grouping(NamedTuple):
    """One key of the metadata."""

    key: str
    values: list[str]
    rows: NDArray[np.int64]
    """Each image's position in `values`, or -1 where it lacks the key."""


_GROUPINGS: WeakKeyDictionary[Images, dict[str, Grouping]] = WeakKeyDictionary()


def groupings(images: Images) -> dict[str, Grouping]:
    """By folded key, in alphabetical order."""
    if images not in _GROUPINGS:
        _GROUPINGS[images] = _group(images)
    return _GROUPINGS[images]


def select_images(images: Images, where: Mapping[str, Sequence[str]]) -> Mask:
    """The images that have, for every key, one of its values."""
    known = groupings(images)
    mask = np.ones(len(images), bool)
    for key, wanted in where.items():
        if _fold(key) not in known:
            keys = _listed(grouping.key for grouping in known.values())
            raise Refused(f"No image has the metadata key {key!r}. The keys are: {keys}.")
        grouping = known[_fold(key)]
        positions = {_fold(value): position for position, value in enumerate(grouping.values)}
        for value in wanted:
            if _fold(value) not in positions:
                values = _listed(grouping.values)
                raise Refused(f"No image has {grouping.key} = {value!r}. Its values are: {values}.")
        mask &= np.isin(grouping.rows, [positions[_fold(value)] for value in wanted])
    return mask


def sampling_units(images: Images) -> NDArray[np.int64]:
    """A number from 0 per image. Frames of one recording are alike, so they share theirs."""
    recordings = groupings(images).get("recording")
    if recordings is None or len(recordings.values) < MIN_RECORDINGS:
        return np.arange(len(images))
    units = recordings.rows.copy()
    alone = units < 0
    units[alone] = len(recordings.values) + np.arange(alone.sum())
    return units


def _group(images: Images) -> dict[str, Grouping]:
    distinct: dict[tuple[tuple[str, str], ...], int] = {}
    entry_rows = np.array(
        [distinct.setdefault(tuple(entry.items()), len(distinct)) for entry in images.metadata], np.int64
    )
    found: dict[str, Grouping] = {}
    positions: dict[tuple[str, str], int] = {}
    for entry, items in enumerate(distinct):
        for key, value in items:
            folded = _fold(key), _fold(value)
            if folded[0] not in found:
                found[folded[0]] = Grouping(key, [], np.full(len(distinct), -1))
            grouping = found[folded[0]]
            if folded not in positions:
                positions[folded] = len(grouping.values)
                grouping.values.append(value)
            grouping.rows[entry] = positions[folded]
    return {key: found[key]._replace(rows=found[key].rows[entry_rows]) for key in sorted(found)}


def _fold(text: str) -> str:
    return text.strip().casefold()


def _listed(names: Iterable[str]) -> str:
    ordered = sorted(names)
    more = ", …" if len(ordered) > _NAMED_IN_MESSAGES else ""
    return (", ".join(ordered[:_NAMED_IN_MESSAGES]) or "none") + more
