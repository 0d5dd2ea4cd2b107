"""A team's own page of a report. It holds nothing of other teams beyond what the revealed board shows."""

from msgspec.structs import replace

from evaluator.budget.verdict import Budget
from evaluator.text import quoted
from server.accounts.models import Team
from server.errors import NotFound
from server.reports.document import Check, Report

_FOR_ORGANIZERS = ("near_identical", "next_in_line")


def team_page(report: Report, team: Team) -> Report:
    own = next((result for result in report.teams if result.team_id == team.id), None)
    if own is None:
        raise NotFound(f"Team {quoted(team.name)} registered after report {report.number} was issued.")
    budget = own.entry.budget.coarse() if own.entry and own.entry.budget else None
    shown = replace(
        own,
        entry=own.entry and replace(own.entry, budget=budget),
        checks=[_for_team(check, budget, report) for check in own.checks],
        flags=[flag for flag in own.flags if flag not in _FOR_ORGANIZERS],
    )
    return replace(
        report,
        for_team=own.team,
        issued_by=None,
        teams=[shown],
        rulings=[replace(ruling, by=None) for ruling in report.rulings if ruling.team == own.team],
        donors=[donor for donor in report.donors if donor.name == own.team],
        near_identical=[],
    )


def _for_team(check: Check, budget: Budget | None, report: Report) -> Check:
    if check.rule == "top":
        # The public board shows each team's best entry, which need not be its final one.
        margin = check.margin if report.labels.part == "private" else None
        return replace(check, margin=margin, interval=None, rival=None)
    if check.rule == "threshold" or budget is None:
        return check
    value, basis = (
        (budget.robot_ms, budget.robot_ms_basis)
        if check.rule == "time"
        else (budget.flops, budget.flops_basis)
    )
    if value is None or basis not in ("estimated", "declared"):
        return check
    margin = check.limit - value
    agrees = margin > 0 if check.result == "met" else margin < 0
    return replace(check, value=value, margin=margin if agrees else None, is_rounded=True)
