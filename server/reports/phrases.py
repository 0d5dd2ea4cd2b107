"""What a report says about a decision, a rule, a flag and a ruling."""

from collections.abc import Iterator, Sequence

from server.reports import spelling
from server.reports.decision import rests_on_own_recordings
from server.reports.document import Check, Flag, Report, RulingOut, TeamResult, Terms
from server.reports.sheet import Cell

KINDS = {"predictions": "prediction file", "onnx": "ONNX model", "container": "container image"}
FLAGS: dict[Flag, str] = {
    "close_threshold": "close to a threshold",
    "close_cut": "tied at the cut",
    "borderline_budget": "borderline time",
    "flops_over": "FLOPs over",
    "own_recordings": "rests on own recordings",
    "near_identical": "near-identical",
    "next_in_line": "next in line",
}
_NAMED_TEAMS = 5


def listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def figure(terms: Terms, metric: str | None, class_name: str | None = None) -> str:
    return f"{class_name or 'mean'} {terms.metrics[metric or terms.rank_by]}"


def decision(team: TeamResult) -> Cell | None:
    if team.qualified is None:
        return None
    if team.ruling:
        return Cell("Qualified by waiver", tone="info") if team.qualified else Cell("Excluded", tone="bad")
    return Cell("Qualified", tone="good") if team.qualified else Cell("Not qualified", tone="bad")


def grounds(terms: Terms, team: TeamResult) -> str:
    """What the rules say, before any ruling."""
    if team.entry is None:
        return "Has no final entry."
    missed = [check for check in team.checks if check.result == "missed"]
    rules = [_missed(terms, check) for check in missed if check.rule != "top"]
    if rules:
        return f"Misses {listed(rules)}."
    if team.place is None:
        return f"Has no {figure(terms, None)} to rank by."
    if missed:
        return f"Outside the top {terms.top}."
    if any(check.result == "tolerated" for check in team.checks):
        return "Misses no rule."
    return "Meets every rule." if team.checks else ""


def _missed(terms: Terms, check: Check) -> str:
    if check.rule == "threshold":
        return figure(terms, check.metric, check.class_name)
    return "the time limit" if check.rule == "time" else "the FLOP limit"


def warnings(report: Report, team: TeamResult) -> Iterator[str]:
    """A sentence or two for each flag."""
    terms, donor = report.rules, report.donor(team)
    for check in team.checks:
        if check.rule == "threshold":
            name = f"threshold for {figure(terms, check.metric, check.class_name)}"
            if check.is_close:
                yield f"Too close to call: the 95% interval reaches across the {name}."
            if donor and rests_on_own_recordings(check, donor):
                yield f"Without its own recordings, the team would miss the {name}."
        elif check.rule == "top" and check.is_close:
            rival = check.rival or "the nearest team"
            yield f"Too close to call: paired resamples cannot tell it from {rival}, across the cut."
    if "borderline_budget" in team.flags:
        yield "The time is over the limit, but it is a rough estimate. A real robot can settle it."
    if "flops_over" in team.flags and not terms.flops_decide:
        yield "The FLOPs are over the limit. In this phase that fails nobody: time decides."
    for group in report.near_identical:
        if team.team in group.teams:
            others = [name for name in group.teams if name != team.team]
            more = [f"{len(others) - _NAMED_TEAMS} more"] if len(others) > _NAMED_TEAMS else []
            yield f"Its predictions are near-identical to those of {listed(others[:_NAMED_TEAMS] + more)}."
    if "next_in_line" in team.flags:
        yield "It is next in line for a place that an exclusion leaves empty. A waiver can give it that."


def ruling(ruled: RulingOut) -> Cell:
    if ruled.kind == "withdrawal":
        return Cell(f"Withdraws ruling {ruled.withdraws}")
    text = ruled.kind.capitalize()
    if ruled.robot_ms is not None:
        time = spelling.exact_milliseconds(ruled.robot_ms)
        text = f"{time} on a real robot, for submission {ruled.submission}"
    return Cell(text, marks=(f"withdrawn by ruling {ruled.withdrawn_by}",) if ruled.withdrawn_by else ())
