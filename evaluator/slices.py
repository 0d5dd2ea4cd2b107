"""The groups of images that a scorecard shows apart."""

from typing import NamedTuple

import numpy as np

from evaluator.disclosure import safe_groups
from evaluator.splits.selection import groupings
from evaluator.splits.split import Images
from evaluator.tracks.protocol import Mask

MAX_VALUES = 50
"""Of a key with more values, such as a time stamp, only the most frequent become slices."""


class ImageGroup(NamedTuple):
    key: str
    value: str
    mask: Mask


def slices_of(images: Images, mask: Mask, *, hidden: bool) -> list[ImageGroup]:
    """A group per metadata key and value among the masked images, the largest of each key first."""
    groups = []
    for key, values, rows in groupings(images).values():
        if hidden and images.paths and key.casefold() == "recording":
            continue  # It comes from file names that give away labels.
        sizes = np.bincount(rows[mask] + 1, minlength=len(values) + 1)[1:].tolist()
        present = [position for position, size in enumerate(sizes) if size]
        if len(present) > MAX_VALUES:
            present = [position for position in present if sizes[position] > 1]
        present.sort(key=lambda position: (-sizes[position], values[position]))
        groups += [ImageGroup(key, values[at], mask & (rows == at)) for at in present[:MAX_VALUES]]
    if not hidden:
        return groups
    shown = safe_groups([group.mask[mask] for group in groups])
    return [group for group, is_shown in zip(groups, shown, strict=True) if is_shown]
