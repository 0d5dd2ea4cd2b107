"""The track's classes, and the one form that every mask is brought into."""

import numpy as np
from numpy.typing import NDArray

from evaluator.splits.split import ObjectClass

CLASSES = (ObjectClass(1, "field"), ObjectClass(2, "lines"))

LabelMap = NDArray[np.uint8]
"""A value per pixel, numbered as YOEO does. Lines are part of the field."""
BACKGROUND, LINES, FIELD = 0, 1, 2

NAMED_CLASSES = (*CLASSES, ObjectClass(0, "background"))
"""What a team's file or class list may name."""
VALUE_OF_ROW = (FIELD, LINES, BACKGROUND)
"""By row of NAMED_CLASSES. A class that is left out has the row -1, and so is background too."""
