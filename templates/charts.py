"""The geometry of charts, in percentages of the plot: it takes any width, and its text keeps its size."""

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from evaluator.scorecard_types import Scores

_ROUND_STEPS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.25, 0.5, 1)
_MAX_STEPS = 5
_TEXT_HEIGHT = 7
"""About how much of a plot's height a line of text takes."""


class Axis(NamedTuple):
    low: float
    high: float
    ticks: list[tuple[float, str]]
    is_logarithmic: bool = False

    def across(self, value: float) -> float:
        """From the left."""
        low, high = self.low, self.high
        if self.is_logarithmic:
            low, high, value = math.log(low), math.log(high), math.log(value)
        return round(100 * (value - low) / (high - low), 2)

    def down(self, value: float) -> float:
        """From the top."""
        return round(100 - self.across(value), 2)


def fraction_axis(values: Iterable[float] = ()) -> Axis:
    """In percent, between round numbers that enclose the values."""
    known = list(values) or [0, 1]
    low, high = min(known), max(known)
    if high - low < 0.01:
        low, high = min(low, 0.99), min(low + 0.01, 1)
    step = next(s for s in _ROUND_STEPS if math.ceil(high / s) - math.floor(low / s) <= _MAX_STEPS)
    ticks = [step * number for number in range(math.floor(low / step), math.ceil(high / step) + 1)]
    return Axis(ticks[0], ticks[-1], [(tick, f"{100 * tick:g}") for tick in ticks])


def difference_axis(values: Iterable[float | None]) -> Axis:
    """In percentage points, with 0 in the middle."""
    reach = fraction_axis([0, *(min(abs(value), 1) for value in values if value)]).high
    return Axis(-reach, reach, [(-reach, f"−{100 * reach:g}"), (reach, f"+{100 * reach:g}")])


def cost_axis(values: Sequence[float], spell: Callable[[float], str]) -> Axis:
    """Logarithmic, over whole powers of ten."""
    low, high = math.floor(math.log10(min(values) / 1.2)), math.ceil(math.log10(max(values) * 1.2))
    ticks = [10.0**power for power in range(low, high + 1, math.ceil((high - low) / 3))]
    return Axis(10.0**low, 10.0**high, [(tick, spell(tick)) for tick in ticks], is_logarithmic=True)


def time_axis(instants: Sequence[datetime]) -> Axis:
    """Over timestamps, and labelled in UTC."""
    first = min(instants).astimezone(UTC)
    length = max(max(instants) - first, timedelta(minutes=2))
    form = "%b" if length >= timedelta(days=4) else "%b %H:%M"
    ticks = [(tick.timestamp(), f"{tick.day} {tick:{form}}") for tick in (first, first + length)]
    margin = length.total_seconds() / 20
    return Axis(ticks[0][0] - margin, ticks[-1][0] + margin, ticks)


class Mark(NamedTuple):
    name: str
    x: float
    y: float
    is_reference: bool = False


def pareto_front(marks: Iterable[Mark]) -> list[Mark]:
    """From left to right, those that no other mark beats with an x as low and a y as high."""
    front: list[Mark] = []
    for mark in sorted(marks, key=lambda mark: (mark.x, -mark.y)):
        if not front or mark.y > front[-1].y or (mark.x, mark.y) == (front[-1].x, front[-1].y):
            front.append(mark)
    return front


class Scatter(NamedTuple):
    """Marks with their Pareto front. Over time, that front is the best so far."""

    x: Axis
    y: Axis
    marks: list[Mark]
    front: list[Mark]

    @classmethod
    def of(cls, marks: list[Mark], x: Axis) -> "Scatter":
        return cls(x, fraction_axis(mark.y for mark in marks), marks, pareto_front(marks))

    @property
    def staircase(self) -> str:
        """The front as an SVG path."""
        first, *others = ((self.x.across(mark.x), self.y.down(mark.y)) for mark in self.front)
        return f"M{first[0]} {first[1]}" + "".join(f"H{x}V{y}" for x, y in others) + "H100"

    @property
    def named(self) -> list[Mark]:
        """The marks of the front that have room for a name, the best first."""
        chosen = self.front[-1:]
        for mark in reversed(self.front):
            if self.y.down(mark.y) - self.y.down(chosen[-1].y) >= _TEXT_HEIGHT:
                chosen.append(mark)
        return chosen


def polyline(xs: Sequence[float], ys: Sequence[float]) -> str:
    """Fractions on both axes."""
    return " ".join(f"{100 * x:.4g},{100 - 100 * y:.1f}" for x, y in zip(xs, ys, strict=True))


def stacks(rows: Iterable[Scores], keys: Sequence[str]) -> list[list[tuple[float, float]]]:
    """Each value's start and width, on a scale that the longest row fills."""
    filled = [[row.get(key) or 0 for key in keys] for row in rows]
    scale = 100 / (max(map(sum, filled), default=0) or 1)
    return [
        [
            (round(scale * start, 2), round(scale * value, 2))
            for start, value in zip(itertools.accumulate(row, initial=0), row, strict=False)
        ]
        for row in filled
    ]
