import random
from datetime import UTC, datetime

import pytest

from templates import charts
from templates.charts import Mark


@pytest.mark.parametrize("seed", range(30))
def test_the_front_is_what_nothing_beats(seed):
    rng = random.Random(seed)
    marks = [Mark(str(number), rng.randint(1, 8), rng.randint(0, 8) / 8) for number in range(12)]

    def beats(a, b):
        return a.x <= b.x and a.y >= b.y and (a.x, a.y) != (b.x, b.y)

    assert set(charts.pareto_front(marks)) == {b for b in marks if not any(beats(a, b) for a in marks)}


def test_axes_hold_their_values_whatever_they_are():
    rng = random.Random(0)
    cases = [[0], [1], [0, 1], [0.995, 1], [0.3, 0.3], [0.07, 0.57]]
    cases += [[rng.random() ** power for _ in range(2)] for power in (1, 9, 0.01) for _ in range(200)]
    for values in cases:
        axis = charts.fraction_axis(values)
        assert all(0 <= axis.across(value) <= 100 for value in values), values
        assert 0 <= axis.low < axis.high <= 1
        assert 2 <= len(axis.ticks) <= 6
        costs = [10 ** (12 * value - 3) for value in values]
        assert all(0 < charts.cost_axis(costs, str).across(cost) < 100 for cost in costs)


def test_a_difference_of_zero_is_in_the_middle():
    assert charts.difference_axis([None, 0]).across(0) == 50
    assert charts.difference_axis([-0.2, 0.05]).across(-0.2) == 0


def test_a_single_instant_has_an_axis():
    instant = datetime(2027, 1, 2, tzinfo=UTC)
    assert 0 < charts.time_axis([instant, instant]).across(instant.timestamp()) < 100


def test_stacks_share_one_scale():
    rows = [{"a": 1, "b": 3}, {"a": 2, "b": None}]
    assert charts.stacks(rows, ["a", "b"]) == [[(0, 25), (25, 75)], [(0, 50), (50, 0)]]
    assert charts.stacks([{"a": None}], ["a"]) == [[(0, 0)]]
