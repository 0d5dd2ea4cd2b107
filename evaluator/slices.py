"""The groups of images that a scorecard shows apart."""

import re
from typing import NamedTuple

import numpy as np

from evaluator.disclosure import MIN_GROUP, blurring_step, safe_groups
from evaluator.splits.selection import groupings
from evaluator.splits.split import Images
from evaluator.tracks.protocol import Mask

MAX_VALUES = 50
"""Of a key with more values, such as a time stamp, only the most frequent become slices."""
MIN_HIDDEN_LABELS = 5
"""In a slice of hidden images, a class with fewer counts as absent: its figures would tell of each label."""
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")


class ImageGroup(NamedTuple):
    key: str
    value: str
    mask: Mask
    step: float | None = None
    """Its figures are rounded to multiples of this, where exact ones would tell of a few other images."""


def slices_of(images: Images, mask: Mask, *, hidden: bool) -> list[ImageGroup]:
    """A group per metadata key and value among the masked images, the largest of each key first.

    Values that all begin with a number, such as distances, are in the order of that number.
    """
    groups = []
    for key, values, rows in groupings(images).values():
        if hidden and images.paths and key.casefold() == "recording":
            continue  # It comes from file names that give away labels.
        sizes = np.bincount(rows[mask] + 1, minlength=len(values) + 1)[1:].tolist()
        present = [position for position, size in enumerate(sizes) if size]
        if len(present) > MAX_VALUES:
            present = [position for position in present if sizes[position] > 1]
        present.sort(key=lambda position: (-sizes[position], values[position]))
        shown = [ImageGroup(key, values[at], mask & (rows == at)) for at in present[:MAX_VALUES]]
        groups += _by_number(shown)
    if not hidden:
        return groups
    groups = [group for group in groups if group.mask.sum() >= MIN_GROUP]
    exact = safe_groups([group.mask[mask] for group in groups])
    return [
        group if is_exact else group._replace(step=blurring_step(int(group.mask.sum())))
        for group, is_exact in zip(groups, exact, strict=True)
    ]


def _by_number(groups: list[ImageGroup]) -> list[ImageGroup]:
    numbers = {group.value: float(found[0]) for group in groups if (found := _NUMBER.match(group.value))}
    return sorted(groups, key=lambda group: numbers[group.value]) if len(numbers) == len(groups) else groups
