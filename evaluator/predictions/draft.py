"""Detections as a reader finds them, before images and classes are known and anything is checked."""

import bisect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from evaluator.errors import Refused
from evaluator.predictions.limits import MAX_DETECTIONS
from evaluator.predictions.references import Reference, ReferenceColumn, References
from evaluator.splits.torso_geometry import Point

Place = Callable[[int], str]
"""From a detection's position in its batch to where a message says that it is."""
Outline = Sequence[Point]
"""One point, or the four of a polygon."""


@dataclass(eq=False)
class Batch:
    images: References
    classes: References
    boxes: NDArray[np.float64]
    """x, y, width and height. Left unread where there is an outline. For poses, x and y of each keypoint."""
    scores: NDArray[np.float64] | None
    """NaN for each that is missing, or None if all are."""
    place: Place
    outlines: dict[int, Outline] | None = None


class Draft:
    def __init__(
        self,
        name: str,
        *,
        boxes: Literal["pixels", "centred fractions"] = "pixels",
        classes_from_zero: bool = False,
        names_cut_at_dot: bool = False,
        coordinates: int = 4,
    ) -> None:
        self.name = name
        self.box_form = boxes
        self.classes_from_zero = classes_from_zero
        self.names_cut_at_dot = names_cut_at_dot
        self.images = ReferenceColumn(name)
        self.classes = ReferenceColumn(name)
        self.image_sizes: dict[Reference, tuple[float, float]] = {}
        """The width and height that the file claims for an image."""
        self.count = 0
        self.has_scores = False
        self.boxes = [np.empty((0, coordinates))]
        self.scores = [np.empty(0)]
        self.points = [np.empty(0, np.intp)]
        self.polygon_owners = [np.empty(0, np.intp)]
        self.polygons = [np.empty((0, 4, 2))]
        self._starts: list[int] = []
        self._places: list[Place] = []

    def add(self, batch: Batch) -> None:
        count = len(batch.boxes)
        check_detection_count(self.count + count, self.name)
        if batch.outlines:
            self._add_outlines(batch.outlines, batch.boxes)
        self.images.extend(batch.images)
        self.classes.extend(batch.classes)
        self.boxes.append(batch.boxes)
        self.scores.append(np.full(count, np.nan) if batch.scores is None else batch.scores)
        self.has_scores |= batch.scores is not None
        self._starts.append(self.count)
        self._places.append(batch.place)
        self.count += count

    def place(self, position: int) -> str:
        batch = bisect.bisect_right(self._starts, position) - 1
        return self._places[batch](position - self._starts[batch])

    def _add_outlines(self, outlines: dict[int, Outline], boxes: NDArray[np.float64]) -> None:
        """Each gets its hull as its box."""
        for corners, owners in ((1, self.points), (4, self.polygon_owners)):
            positions = np.array([at for at, outline in outlines.items() if len(outline) == corners], np.intp)
            shapes = np.array([outlines[at] for at in positions.tolist()], np.float64).reshape(-1, corners, 2)
            low = shapes.min(axis=1)
            boxes[positions] = np.hstack([low, shapes.max(axis=1) - low])
            owners.append(positions + self.count)
            if corners == 4:
                self.polygons.append(shapes)


def score_column(scores: Sequence[float | None]) -> NDArray[np.float64] | None:
    return None if all(score is None for score in scores) else np.array(scores, np.float64)


def check_detection_count(count: int, name: str) -> None:
    if count > MAX_DETECTIONS:
        raise Refused(
            f"{name} holds more than the limit of {MAX_DETECTIONS // 10**6} million detections. "
            "Only the best of each image and class count for AP, so leave out those with very low scores."
        )
