"""TORSO-21's classes, and how each is labelled."""

from typing import Literal

from evaluator.splits.split import ObjectClass

Geometry = Literal["box", "ellipse", "polygon", "point"]

REALITY_CLASSES = (
    ObjectClass(1, "ball"),
    ObjectClass(2, "goalpost"),
    ObjectClass(3, "robot"),
    ObjectClass(4, "L-Intersection"),
    ObjectClass(5, "T-Intersection"),
    ObjectClass(6, "X-Intersection"),
)
SIMULATION_CLASSES = (*REALITY_CLASSES, ObjectClass(7, "crossbar"))

OTHER_NAMES = {"top_bar": "crossbar", "horizontal_post": "crossbar"}
UNSCORED_TYPES = frozenset({"obstacle", "field edge"})

POINT_BOX_FRACTION = 0.05
"""The side of an intersection's box, as a share of the image's side."""

_GEOMETRIES: dict[str, Geometry] = {
    "ball": "ellipse",
    "goalpost": "polygon",
    "crossbar": "polygon",
    "l-intersection": "point",
    "t-intersection": "point",
    "x-intersection": "point",
}


def geometry_of(class_name: str) -> Geometry:
    return _GEOMETRIES.get(class_name.casefold(), "box")
