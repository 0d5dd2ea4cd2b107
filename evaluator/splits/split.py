"""A split in the compact form that every track shares."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from os.path import isfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Columns = Mapping[str, NDArray[Any]]


class ObjectClass(NamedTuple):
    id: int
    name: str
    keypoints: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Images:
    """A row per image, in ascending order of id. Everything else refers to an image by its row."""

    ids: NDArray[np.int64]
    names: tuple[str, ...]
    widths: NDArray[np.int32]
    heights: NDArray[np.int32]
    metadata: tuple[Mapping[str, str], ...]
    paths: tuple[str, ...] = ()
    """Only in a split of class folders: each file's place in it, which gives away its label.

    Names and ids follow from the file names, so where such a split is hidden they are as secret as labels.
    """
    inputs: Columns = field(default_factory=dict)
    """Numbers that come with each image, for a model and in the list of images: a referee's distance."""

    def __len__(self) -> int:
        return len(self.names)

    def has_picture(self, row: int) -> bool:
        """A clip of skeletons takes an image's place, and has no size."""
        return bool(self.widths[row])


@dataclass(frozen=True, eq=False)
class Split:
    track: str
    images: Images
    classes: tuple[ObjectClass, ...]
    labels: Columns
    """Numeric arrays whose meaning only the track knows."""


@dataclass(frozen=True, eq=False)
class LocatedSplit:
    """A split as it lies on an organizer's or a team's disk."""

    split: Split
    labels_file: Path
    """Or the folder that holds the class folders."""

    def image_files(self) -> list[Path | None]:
        """Each row's image, or None where the split comes without it."""
        if self.split.images.paths:
            return [self.labels_file / path for path in self.split.images.paths]
        folder = self.labels_file.parent
        # Path.is_file raises an error for a name that is too long for a file.
        return [
            next((path for path in (folder / "images" / name, folder / name) if isfile(path)), None)  # noqa: PTH113
            for name in self.split.images.names
        ]


@dataclass(frozen=True, eq=False)
class Catalogue:
    """All that a reader of predictions may know of a split: no labels."""

    images: Images
    classes: tuple[ObjectClass, ...]
    hidden: bool = False
    """Messages must not show the split's own ids and names, only aliases where there are any."""
    aliases: NDArray[np.int64] | None = None
    """The id and the file stem under which each row is published."""
    withdrawn: Mapping[str, int] | None = None
    """Images of earlier versions, from name or alias to id. Predictions for them are dropped, not refused."""
