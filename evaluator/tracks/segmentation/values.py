"""The track's classes, and the one form that every mask is brought into."""

import numpy as np
from numpy.typing import NDArray

from evaluator.predictions.references import Reference
from evaluator.splits.split import ObjectClass

CLASSES = (ObjectClass(1, "field"), ObjectClass(2, "lines"))

LabelMap = NDArray[np.uint8]
"""A value per pixel, numbered as YOEO does. Lines are part of the field."""
BACKGROUND, LINES, FIELD = 0, 1, 2

VALUE_OF_ROW = (FIELD, LINES, BACKGROUND)
"""By row of CLASSES. A class that is left out has the row -1, and so is background."""


def class_or_left_out(name: Reference) -> Reference:
    """Teams may name the background, which is no class."""
    return "-" if str(name).strip().casefold() == "background" else name
