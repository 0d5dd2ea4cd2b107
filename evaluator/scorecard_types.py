"""The shape of a scorecard, as the command line prints it and the API sends it."""

import math
from collections.abc import Sequence
from typing import Literal, NotRequired, TypedDict

Scores = dict[str, float | None]
"""By metric. None where there are no labels."""
Intervals = dict[str, list[float] | None]
"""By metric, the low and the high end."""
ClassScores = dict[str, int | float | Intervals | None]
"""`labels`, `intervals` and a value per metric."""


def outer_percents(interval: Sequence[float]) -> tuple[int, int]:
    """Its ends in whole percent, rounded outward. Those of slices are shown so."""
    low, high = (round(100 * end, 9) for end in interval)
    return math.floor(low), math.ceil(high)


class Column(TypedDict):
    key: str
    label: str
    description: str
    unit: Literal["fraction", "count", "number", "pixels"]


class Table(TypedDict):
    """Further figures of a track, a row per class."""

    title: str
    note: str
    chart: Literal["stacked", "matrix"] | None
    """A matrix shades each cell by its share of the row, and marks the column whose key is the row's name."""
    row_label: NotRequired[str]
    """What the rows are, if they are not classes."""
    columns: list[Column]
    rows: dict[str, Scores]
    intervals: dict[str, Intervals]
    """By class, for those columns that have them."""


class Curves(TypedDict):
    """A line per class over one fixed grid, both axes from 0 to 1."""

    title: str
    x_label: str
    y_label: str
    x: list[float]
    lines: dict[str, list[float]]


class Maps(TypedDict):
    """Coarse pictures of the image's area, with a fraction for each cell. Higher is worse."""

    title: str
    note: str
    grids: dict[str, list[list[float | None]]]
    """By caption, the rows from the top."""


class DiagramPoint(TypedDict):
    name: str
    x: float
    y: float
    """Fractions of a square, from its top left."""
    value: float | None


class Diagram(TypedDict):
    """Named points with a fraction each, and lines between them."""

    title: str
    note: str
    points: list[DiagramPoint]
    lines: list[list[int]]
    """Pairs of positions in `points`."""


class Details(TypedDict):
    tables: dict[str, Table]
    curves: dict[str, Curves]
    maps: NotRequired[dict[str, Maps]]
    diagrams: NotRequired[dict[str, Diagram]]
    hints: list[str]


class Slice(TypedDict):
    key: str
    value: str
    images: int
    rounded_to: float | None
    """The step of its figures. None if they are exact, as they always are with open labels."""
    summary: Scores
    intervals: Intervals
    """Those of the summary. A slice of a single image or recording has none."""
    classes: dict[str, Scores]
    class_intervals: dict[str, Intervals]


class Scorecard(Details):
    track: str
    rules: str
    images: int
    summary: Scores
    intervals: Intervals
    """Those of the summary."""
    classes: dict[str, ClassScores]
    slices: list[Slice]
    notices: list[str]
