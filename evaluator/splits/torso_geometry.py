"""From the `vector` of a TORSO-21 label to its box and shape."""

from collections.abc import Sequence
from typing import NamedTuple

from evaluator.errors import Refused
from evaluator.splits.torso_classes import POINT_BOX_FRACTION, geometry_of

Point = tuple[float, float]

MAX_COORDINATE = 1e9


class Outline(NamedTuple):
    box: tuple[float, float, float, float]
    """x, y, width and height."""
    polygon: Sequence[Point] | None = None
    is_point: bool = False


def outline_of(class_name: str, vector: Sequence[Point], width: int, height: int) -> Outline:
    """Two corners give a box for any class. A refusal gives the cause, and the caller adds the place."""
    for x, y in vector:
        if not (abs(x) <= MAX_COORDINATE and abs(y) <= MAX_COORDINATE):
            raise Refused("a coordinate is not a finite number of pixels. Correct or remove the entry.")
    geometry = geometry_of(class_name)
    if geometry == "point" and len(vector) == 1:
        x, y = vector[0]
        across, down = POINT_BOX_FRACTION * width, POINT_BOX_FRACTION * height
        return Outline((x - across / 2, y - down / 2, across, down), is_point=True)
    is_polygon = geometry == "polygon" and len(vector) == 4
    if not is_polygon and len(vector) != 2:
        expected = {"point": "one point", "polygon": "four points"}.get(geometry, "two corners")
        raise Refused(f"its `vector` has {len(vector)} point(s). Give {expected} for the class {class_name}.")
    xs, ys = zip(*vector, strict=True)
    left, top = min(xs), min(ys)
    return Outline((left, top, max(xs) - left, max(ys) - top), vector if is_polygon else None)
