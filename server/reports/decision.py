"""Who qualifies, as pure functions: the thresholds and the budget, then the top N, then the rulings."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from evaluator.budget.verdict import Verdict
from server.reports.document import Check, Donor, Entry, Flag, Result, TeamResult, Terms, Threshold

EXACT_DIGITS = 12
"""Beyond these lies the noise of floating point: a score of 4/5 must meet a threshold of 0.8."""

_TIME_RESULTS: dict[Verdict, Result] = {"pass": "met", "borderline": "tolerated"}


class Contender(NamedTuple):
    team: str
    team_id: int
    entry: Entry | None = None
    time_verdict: Verdict = "unmeasured"
    """The budget's verdict if FLOPs did not count."""
    ruling: Literal["waiver", "exclusion"] | None = None
    donor: Donor | None = None
    is_near_identical: bool = False
    disqualified: tuple[tuple[int, str], ...] = ()
    extended_until: datetime | None = None


PairedInterval = Callable[[Contender, Contender], tuple[float, float] | None]


def decide(terms: Terms, ranked: Sequence[Contender], paired: PairedInterval) -> list[TeamResult]:
    """`ranked` is in the board's order. The teams with a place come first, and the rest keep that order."""
    checks = {team.team_id: list(_checks(terms, team)) for team in ranked}
    remaining = [
        team
        for team in ranked
        if _score(team, terms.rank_by) is not None and not (terms.decides and _misses(checks[team.team_id]))
    ]
    places = {team.team_id: place for place, team in enumerate(remaining, 1)}
    next_in_line = _next_in_line(remaining, terms.top)
    results = []
    for team in (*remaining, *(team for team in ranked if team.team_id not in places)):
        own, place = checks[team.team_id], places.get(team.team_id)
        if terms.top:
            own.append(_top_check(terms.top, terms.rank_by, remaining, place, paired))
        by_the_rules = place is not None and not _misses(own)
        ruling = team.ruling if terms.decides else None
        results.append(
            TeamResult(
                team=team.team,
                team_id=team.team_id,
                qualified=(ruling == "waiver" if ruling else by_the_rules) if terms.decides else None,
                ruling=ruling,
                place=place,
                entry=team.entry,
                checks=own,
                flags=_flags(team, own, is_next=team.team_id in next_in_line),
                disqualified=dict(team.disqualified),
                extended_until=team.extended_until,
            )
        )
    return results


def margin_over(value: float, limit: float) -> float:
    return round(value - limit, EXACT_DIGITS) or 0.0


def _reaches(value: float | None, limit: float) -> bool:
    return value is not None and margin_over(value, limit) >= 0


def _misses(checks: list[Check]) -> bool:
    return any(check.result == "missed" for check in checks)


def _score(team: Contender, metric: str, class_name: str | None = None) -> float | None:
    return team.entry.score(metric, class_name) if team.entry else None


def _checks(terms: Terms, team: Contender) -> Iterator[Check]:
    for threshold in terms.thresholds:
        yield _threshold_check(threshold, team)
    if terms.limits:
        if terms.limits.ms is not None:
            yield _time_check(terms.limits.ms, team)
        yield _flops_check(terms.limits.flops, team, decides=terms.flops_decide)


def _threshold_check(threshold: Threshold, team: Contender) -> Check:
    metric, class_name, limit = threshold.metric, threshold.class_name, threshold.at_least
    value = _score(team, metric, class_name)
    interval = team.entry.interval(metric, class_name) if team.entry else None
    is_met = _reaches(value, limit)
    return Check(
        rule="threshold",
        class_name=class_name,
        metric=metric,
        limit=limit,
        value=value,
        margin=None if value is None else margin_over(value, limit),
        interval=interval,
        result="met" if is_met else "missed",
        # A basic bootstrap interval need not hold its own value, so each end is compared with the verdict.
        is_close=any(_reaches(end, limit) != is_met for end in interval or ()),
    )


def _time_check(limit: float, team: Contender) -> Check:
    value = team.entry.budget.robot_ms if team.entry and team.entry.budget else None
    if value is None:
        return Check(rule="time", limit=limit, result="missed")
    result = _TIME_RESULTS.get(team.time_verdict, "missed")
    return Check(
        rule="time",
        limit=limit,
        value=value,
        margin=limit - value,
        result=result,
        is_close=result == "tolerated",
    )


def _flops_check(limit: int, team: Contender, *, decides: bool) -> Check:
    budget = team.entry.budget if team.entry else None
    if budget is None or budget.verdict == "unmeasured":
        return Check(rule="flops", limit=limit, result="missed")
    otherwise: Result = "missed" if decides else "tolerated"
    if budget.flops is None:
        return Check(rule="flops", limit=limit, result=otherwise)
    result = otherwise if budget.flops_over else "met"
    return Check(rule="flops", limit=limit, value=budget.flops, margin=limit - budget.flops, result=result)


def _top_check(
    top: int, metric: str, remaining: Sequence[Contender], place: int | None, paired: PairedInterval
) -> Check:
    """A team inside the cut is compared with the first one outside, and one outside with the last inside."""
    if place is None:
        return Check(rule="top", metric=metric, limit=top, result="missed")
    if len(remaining) <= top:
        return Check(rule="top", metric=metric, limit=top, value=place, result="met")
    team, rival = remaining[place - 1], remaining[top if place <= top else top - 1]
    margin = margin_over(_score(team, metric) or 0, _score(rival, metric) or 0)
    interval = paired(team, rival)
    return Check(
        rule="top",
        metric=metric,
        limit=top,
        value=place,
        margin=margin,
        interval=list(interval) if interval else None,
        rival=rival.team,
        result="met" if place <= top else "missed",
        is_close=interval is None or min(interval[0], margin) <= 0 <= max(interval[1], margin),
    )


def _next_in_line(remaining: Sequence[Contender], top: int | None) -> set[int]:
    """Rulings come last, so an excluded team's place stays empty. These teams would have taken it."""
    if top is None:
        return set()
    would_be_in = [team for team in remaining if team.ruling != "exclusion"][:top]
    return {team.team_id for team in remaining[top:] if team in would_be_in and team.ruling is None}


def _flags(team: Contender, checks: list[Check], *, is_next: bool) -> list[Flag]:
    close = {check.rule for check in checks if check.is_close}
    raised: dict[Flag, object] = {
        "close_threshold": "threshold" in close,
        "close_cut": "top" in close,
        "borderline_budget": "time" in close,
        "flops_over": team.entry and team.entry.budget and team.entry.budget.flops_over,
        "own_recordings": team.donor and any(rests_on_own_recordings(check, team.donor) for check in checks),
        "near_identical": team.is_near_identical,
        "next_in_line": is_next,
    }
    return [flag for flag, is_raised in raised.items() if is_raised]


def rests_on_own_recordings(check: Check, donor: Donor) -> bool:
    """Whether a donor meets a threshold that it would miss without its own images."""
    if check.rule != "threshold" or check.result != "met" or check.metric is None:
        return False
    return not _reaches(donor.score(check.metric, check.class_name), check.limit)
