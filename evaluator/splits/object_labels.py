"""The labels of a detection split, as columns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaluator.splits.split import Columns
from evaluator.splits.torso_geometry import Outline


class Label(NamedTuple):
    image_row: int
    class_row: int
    outline: Outline
    crowd: bool = False
    blurred: bool = False
    concealed: bool = False


class ObjectLabels(NamedTuple):
    """A row per label, by image and then by class, with crowds last and otherwise in the order of the file.

    The columns that `Detections` has too mean the same here.
    """

    image_rows: NDArray[np.int32]
    class_rows: NDArray[np.int32]
    boxes: NDArray[np.float64]
    is_point: NDArray[np.bool_]
    polygon_rows: NDArray[np.int32]
    polygons: NDArray[np.float64]
    crowd: NDArray[np.bool_]
    blurred: NDArray[np.bool_]
    concealed: NDArray[np.bool_]


def label_columns(labels: Sequence[Label]) -> Columns:
    ordered = sorted(labels, key=lambda label: (label.image_row, label.class_row, label.crowd))
    outlines = [label.outline for label in ordered]
    has_polygon = np.array([outline.polygon is not None for outline in outlines], bool)
    return ObjectLabels(
        image_rows=np.array([label.image_row for label in ordered], np.int32),
        class_rows=np.array([label.class_row for label in ordered], np.int32),
        boxes=np.array([outline.box for outline in outlines], float).reshape(-1, 4),
        is_point=np.array([outline.is_point for outline in outlines], bool),
        polygon_rows=np.where(has_polygon, has_polygon.cumsum() - 1, -1).astype(np.int32),
        polygons=np.array([outline.polygon for outline in outlines if outline.polygon], float).reshape(
            -1, 4, 2
        ),
        crowd=np.array([label.crowd for label in ordered], bool),
        blurred=np.array([label.blurred for label in ordered], bool),
        concealed=np.array([label.concealed for label in ordered], bool),
    )._asdict()
