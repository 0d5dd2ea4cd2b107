"""The simple bodies that everything is made of: a unit shape, stretched, turned and moved."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from curation.scenes.camera import Floats


class Solids(NamedTuple):
    shapes: NDArray[np.int64]
    centres: Floats
    axes: Floats
    """A matrix for each, whose columns lead from its centre to its sides."""
    colours: Floats


def solid(shape: int, centre: ArrayLike, axes: Floats, colour: ArrayLike) -> Solids:
    return Solids(np.array([shape]), np.array([centre], float), axes[None], np.array([colour], float))


def joined(parts: Sequence[Solids]) -> Solids:
    return Solids._make(np.concatenate(column) for column in zip(*parts, strict=True))
