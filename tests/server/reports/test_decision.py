import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from server.reports.decision import Contender, decide
from server.reports.document import Donor
from tests.support.reports import contender, terms, within


def decided(rules, *teams, width=0.001):
    return {result.team: result for result in decide(rules, teams, within(width))}


def qualified(results):
    return [name for name, result in results.items() if result.qualified]


def test_a_team_that_misses_a_threshold_or_the_budget_takes_no_place():
    results = decided(
        terms(ball=0.5, top=2, budget=True),
        contender("blind", 0.9, ball=0.49, ms=5),
        contender("slow", 0.8, ms=61),
        contender("a", 0.7, ms=5),
        contender("b", 0.6, ms=5),
        contender("c", 0.5, ms=5),
        Contender("absent", 1),
    )

    assert qualified(results) == ["a", "b"]
    assert [(name, result.place) for name, result in results.items()] == [
        *(("a", 1), ("b", 2), ("c", 3)),
        *(("blind", None), ("slow", None), ("absent", None)),
    ]
    assert [check.margin for check in results["blind"].checks] == [-0.01, 15, 100_000_000 - 1000, None]
    assert [(check.rule, check.value, check.result) for check in results["absent"].checks] == [
        (rule, None, "missed") for rule in ("threshold", "time", "flops", "top")
    ]


def test_rulings_come_last_so_they_move_nobody_else():
    results = decided(
        terms(top=2),
        contender("cheat", 0.9, ruling="exclusion"),
        contender("a", 0.8),
        contender("next", 0.7),
        contender("last", 0.6),
        Contender("host", 1, ruling="waiver"),
    )

    assert qualified(results) == ["a", "host"]
    assert [name for name, result in results.items() if result.flags == ["next_in_line"]] == ["next"]


@pytest.mark.parametrize(
    ("value", "limit", "passes"),
    [(None, 0, False), (0, 0, True), (0.8, 0.8, True), (0.7 + 0.1, 0.8, True), (0.8 - 1e-9, 0.8, False)],
)
def test_a_threshold_is_met_at_its_value_and_never_by_a_missing_one(value, limit, passes):
    assert decided(terms(ball=limit), contender("a", ball=value))["a"].qualified is passes


def test_a_team_without_a_score_or_an_entry_does_not_qualify_even_without_rules():
    assert qualified(decided(terms(), contender("a"), contender("b", None), Contender("c", 1))) == ["a"]


@pytest.mark.parametrize(
    ("value", "interval", "is_close"),
    [(0.81, [0.79, 0.83], True), (0.79, [0.77, 0.81], True), (0.82, [0.8, 0.84], False), (0.5, None, False)],
)
def test_an_interval_across_a_threshold_is_flagged_on_either_side(value, interval, is_close):
    flags = decided(terms(ball=0.8), contender("a", ball=value, interval=interval))["a"].flags

    assert flags == ["close_threshold"] * is_close


def test_a_tie_at_the_cut_flags_every_team_that_could_change_sides():
    scores = {"a": 0.9, "b": 0.715, "c": 0.71, "d": 0.7, "e": 0.695, "f": 0.685}

    results = decided(terms(top=3), *(contender(*team) for team in scores.items()), width=0.02)

    assert [name for name, result in results.items() if "close_cut" in result.flags] == list("bcde")
    assert [result.checks[0].rival for result in results.values()] == list("dddccc")
    assert results["d"].checks[0].margin == -0.01


def test_there_is_no_tie_where_all_fit_in():
    results = decided(terms(top=2), contender("a"), contender("b"), width=1)

    assert [(result.qualified, result.flags) for result in results.values()] == [(True, [])] * 2


@pytest.mark.parametrize("onnx_only", [False, True])
@pytest.mark.parametrize("flops", [10**8, 10**8 + 1])
@pytest.mark.parametrize("ms", [None, 20, 20.01, 60, 60.01])
def test_the_checks_of_a_budget_agree_with_its_verdict(ms, flops, onnx_only):
    team = contender("a", ms=ms, flops=flops, onnx_only=onnx_only)

    result = decided(terms(budget=True, onnx_only=onnx_only), team)["a"]

    assert result.qualified == team.entry.budget.stands
    assert ("borderline_budget" in result.flags) == (ms in (20.01, 60))
    assert ("flops_over" in result.flags) == (ms is not None and flops > 10**8)


def test_a_phase_without_qualify_ranks_everybody_and_decides_nothing():
    results = decided(terms(decides=False, budget=True), contender("slow", ms=99), contender("a", 0.1, ms=1))

    assert [(result.place, result.qualified) for result in results.values()] == [(1, None), (2, None)]


def test_a_donor_that_needs_its_own_recordings_is_flagged_and_still_qualifies():
    def donor(ball):
        scores = {"ball": {"ap50": ball}}
        return Donor(name="", is_team=True, images=9, deciding_images=5, classes_without=scores)

    results = decided(terms(ball=0.5), contender("a", donor=donor(0.49)), contender("b", donor=donor(0.5)))

    assert [result.flags for result in results.values()] == [["own_recordings"], []]
    assert qualified(results) == ["a", "b"]


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.floats(0, 1), st.none() | st.integers(0, 10)), max_size=12),
    st.integers(0, 10),
    st.integers(1, 12),
)
def test_the_qualified_are_the_best_of_those_who_meet_the_threshold(scores, limit, top):
    ordered = list(enumerate(sorted(scores, key=lambda score: -score[0])))
    teams = [contender(f"t{n}", mean, None if ball is None else ball / 10) for n, (mean, ball) in ordered]

    results = decided(terms(ball=limit / 10, top=top), *teams)

    assert (
        qualified(results)
        == [f"t{n}" for n, (_, ball) in ordered if ball is not None and ball >= limit][:top]
    )
    assert len(results) == len(teams)
