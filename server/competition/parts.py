"""The keyed draw of each image's part and alias."""

import hmac
import itertools
from collections import defaultdict
from collections.abc import Mapping
from pathlib import PurePosixPath

from evaluator.splits.selection import sampling_units
from evaluator.splits.split import Images

ALIASES = range(1_000_000_000, 2**31)


def draw_parts(images: Images, key: bytes, fraction: float, settled: Mapping[str, bool]) -> list[bool]:
    """Whether each image is public. Each location gives its share, and settled images keep their part."""
    is_public = [True] * len(images)
    if fraction >= 1:
        return is_public
    # What one location falls short by is carried to the next, so that the total comes out right too.
    owed = 0.0
    for units in _units_by_location(images, key):
        owed += fraction * sum(map(len, units))
        fresh = []
        for unit in units:
            known = [settled[images.names[row]] for row in unit if images.names[row] in settled]
            if not known:
                fresh.append(unit)
                continue
            for row in unit:
                is_public[row] = settled.get(images.names[row], all(known))
                owed -= is_public[row]
        for unit in fresh:
            taken = len(unit) / 2 <= owed
            owed -= len(unit) * taken
            for row in unit:
                is_public[row] = taken
    return is_public


def _units_by_location(images: Images, key: bytes) -> list[list[list[int]]]:
    units = defaultdict(list)
    for row, unit in enumerate(sampling_units(images).tolist()):
        units[unit].append(row)
    by_location = defaultdict(list)
    for rows in sorted(units.values(), key=lambda rows: _keyed(key, "part", images.names[rows[0]])):
        metadata = {name.casefold(): value for name, value in images.metadata[rows[0]].items()}
        by_location[metadata.get("location", "")].append(rows)
    return [by_location[name] for name in sorted(by_location, key=lambda name: _keyed(key, "location", name))]


def draw_aliases(images: Images, key: bytes, settled: Mapping[str, int]) -> list[int]:
    """A number per image that says nothing about it, and is no image's own id or name."""
    stems = (PurePosixPath(name).stem for name in images.names)
    taken = {*settled.values(), *images.ids.tolist(), *(int(stem) for stem in stems if stem.isdecimal())}
    aliases = []
    for name in images.names:
        draws = (ALIASES[_keyed(key, f"alias {n}", name) % len(ALIASES)] for n in itertools.count())
        aliases.append(settled.get(name) or next(alias for alias in draws if alias not in taken))
        taken.add(aliases[-1])
    return aliases


def _keyed(key: bytes, purpose: str, name: str) -> int:
    return int.from_bytes(hmac.digest(key, f"{purpose}\0{name}".encode(), "sha256")[:8])
