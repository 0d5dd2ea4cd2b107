from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from server.reports import spelling
from server.reports.decision import decide
from tests.support.reports import contender, terms, within


def only(rules, team):
    return decide(rules, [team], within(0))[0]


@pytest.mark.parametrize(
    ("value", "limit", "shown", "margin"),
    [
        (0.8512, 0.8, "85.1", "+5.1"),
        (0.79996, 0.8, "79.996", "−0.004"),
        (0.8, 0.8, "80.0", "0.0"),
        (0.8026, 0.8025, "80.26", "+0.01"),
    ],
)
def test_a_score_gets_the_digits_that_its_verdict_needs(value, limit, shown, margin):
    team = only(terms(ball=limit), contender("a", ball=value))

    assert spelling.score(team, "ap50", "ball")[0] == shown
    assert spelling.lead(team.checks[0].margin) == margin


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.integers(1, 9999), st.floats(-1, 1), st.integers(4, 16))
def test_no_printed_score_contradicts_its_verdict(limit, offset, smallness):
    team = only(terms(ball=limit / 10_000), contender("a", ball=limit / 10_000 + offset / 10**smallness))

    shown = Decimal(spelling.score(team, "ap50", "ball")[0])

    assert Decimal(spelling.threshold(limit / 10_000)) == Decimal(limit) / 100
    assert (shown >= Decimal(limit) / 100) == team.qualified
    assert spelling.lead(team.checks[0].margin).startswith("−") != team.qualified


def test_the_teams_on_either_side_of_the_cut_do_not_print_alike():
    teams = decide(terms(top=1), [contender("a", 0.81234), contender("b", 0.81229)], within(0))

    assert [spelling.score(team, "ap50")[0] for team in teams] == ["81.234", "81.229"]


@pytest.mark.parametrize(
    ("ms", "flops", "time", "cost"),
    [
        (12.3456, 92_400_000, "12.3 ms", "92.4 MFLOP"),
        (20.004, 100_020_000, "20.004 ms", "100,020,000 FLOP"),
        (60.02, 100_000_000, "60.02 ms", "100 MFLOP"),
    ],
)
def test_a_cost_just_over_its_limit_does_not_print_as_the_limit(ms, flops, time, cost):
    team = only(terms(budget=True), contender("a", ms=ms, flops=flops))

    assert [spelling.cost(check)[1] for check in team.checks] == [time, cost]
