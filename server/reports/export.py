"""A report as CSV: a row per team, unrounded."""

from collections.abc import Iterator

from server.leaderboard.export import BUDGET_COLUMNS, score_cells, score_header
from server.reports import phrases
from server.reports.document import Check, Report, TeamResult
from server.reports.rulings import in_force
from server.spreadsheet import write_csv

_ANSWERS = {True: "yes", False: "no", None: None}


def report_csv(report: Report) -> bytes:
    terms = report.rules
    lines = [dict(_cells(report, team)) for team in report.teams]
    figures = score_header(terms.classes, list(terms.metrics))
    header = list(lines[0]) if lines else ["team", "qualified"]
    for team, line in zip(report.teams, lines, strict=True):
        if team.entry:
            line.update(
                zip(figures, score_cells(team.entry, terms.classes, list(terms.metrics)), strict=True)
            )
    header += figures
    return write_csv([header, *([line.get(column) for column in header] for line in lines)])


def _cells(report: Report, team: TeamResult) -> Iterator[tuple[str, object]]:
    entry, donor = team.entry, report.donor(team)
    rulings = [ruling for ruling in in_force(report.rulings) if ruling.team == team.team]
    yield "team", team.team
    yield "qualified", _ANSWERS[team.qualified]
    yield "place", team.place
    yield "grounds", phrases.grounds(report.rules, team)
    yield "flags", " ".join(team.flags)
    yield "ruling", team.ruling
    yield "ruling_reasons", " | ".join(ruling.reason for ruling in rulings)
    yield "report", report.number
    yield "status", report.status
    for check in team.checks:
        for field in ("limit", "value", "margin", "result"):
            yield f"rule.{_name_of(check)}.{field}", getattr(check, field)
    if report.donors:
        yield "own_images", donor and donor.deciding_images
        yield f"without_own.{report.rules.rank_by}", donor and donor.score(report.rules.rank_by)
    for field in ("submission", "kind", "file_hash", "predictions_hash"):
        yield field, getattr(entry, field, None)
    yield "received_at", entry and entry.received_at.isoformat()
    yield "extended_until", team.extended_until and team.extended_until.isoformat()
    yield "split_version", report.labels.version
    yield "part", report.labels.part
    for field in BUDGET_COLUMNS:
        yield field, getattr(entry and entry.budget, field, None)


def _name_of(check: Check) -> str:
    return (
        ".".join(filter(None, (check.class_name, check.metric))) if check.rule == "threshold" else check.rule
    )
