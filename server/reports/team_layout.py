"""One team's part of a report: its entry, each rule with its value and margin, and its scores."""

from collections.abc import Iterator

from evaluator.budget.flop_count import format_flops
from server.reports import phrases, spelling
from server.reports.document import Check, Donor, Entry, Report, Result, TeamResult, Terms
from server.reports.sheet import Block, Cell, Column, Facts, Paragraph, Table
from templates.wording import MISSING, count, counted, milliseconds, percent, utc

_RESULTS: dict[Result, Cell] = {
    "met": Cell("met", tone="good"),
    "tolerated": Cell("tolerated", tone="warn"),
    "missed": Cell("missed", tone="bad"),
}
_TIME_BASES = {"estimated": "an estimate", "timed on a robot": "timed on a real robot"}


def team_blocks(report: Report, team: TeamResult) -> Iterator[Block]:
    terms, entry = report.rules, team.entry
    if standing := _standing(terms, team):
        yield Paragraph(standing)
    for warning in phrases.warnings(report, team):
        yield Paragraph(warning, "warn")
    if team.extended_until:
        yield Paragraph(f"Its deadline was extended to {utc(team.extended_until, seconds=True)}.", "info")
    for submission, reason in team.disqualified.items():
        yield Paragraph(f"Submission {submission} was disqualified: {reason}", "info")
    if team.checks:
        figures = [Column(label, "number") for label in ("Value", "Limit", "Margin")]
        rows: list[list[Cell] | str] = [_check_row(terms, team, check) for check in team.checks]
        yield Table(
            f"The rules applied to {team.team}", [Column("Rule"), Column("Result", "tight"), *figures], rows
        )
    if entry:
        yield _scores(terms, team, entry, report.donor(team))
        yield Facts(list(_entry_facts(entry)))


def _standing(terms: Terms, team: TeamResult) -> str:
    grounds = phrases.grounds(terms, team)
    if team.ruling is None:
        return grounds
    return f"Decided by a ruling. By the rules alone: {grounds[:1].lower() + grounds[1:] or 'qualified.'}"


def _check_row(terms: Terms, team: TeamResult, check: Check) -> list[Cell]:
    result, name = _RESULTS[check.result], phrases.figure(terms, check.metric, check.class_name)
    if check.rule == "threshold":
        value = Cell(*spelling.score(team, check.metric or "", check.class_name))
        limit = Cell(f"≥ {spelling.threshold(check.limit)}")
        return [Cell(name), result, value, limit, Cell(spelling.lead(check.margin))]
    if check.rule == "top":
        rival = (
            ""
            if check.margin is None
            else f"margin in points, to {check.rival or 'the nearest across the cut'}"
        )
        margin = Cell(spelling.lead(check.margin), spelling.lead(*check.interval or ()))
        place = Cell(count(check.value) if check.value else "no place")
        return [Cell(f"place by {name}", rival), result, place, Cell(f"≤ {count(check.limit)}"), margin]
    most, cost, spare = spelling.cost(check)
    budget = team.entry.budget if team.entry else None
    if check.rule == "time":
        name, basis = "time on the robot", _TIME_BASES.get((budget and budget.robot_ms_basis) or "", "")
    else:
        name, basis = "FLOPs per frame", (budget and budget.flops_basis) or ""
    if team.entry and check.value is None:
        basis = "not declared" if team.entry.kind == "container" else "not measured"
    return [Cell(name), result, Cell(cost, basis), Cell(f"≤ {most}"), Cell(spare)]


def without_own(team: TeamResult, donor: Donor, metric: str, class_name: str | None = None) -> Cell:
    value = donor.score(metric, class_name)
    return Cell(percent(value, spelling.score_digits(team, metric, class_name, value)))


def _scores(terms: Terms, team: TeamResult, entry: Entry, donor: Donor | None) -> Table:
    def scores(name: str | None) -> list[Cell] | str:
        labels = entry.classes[name].get("labels") if name else None
        figures = [Cell(*spelling.score(team, metric, name)) for metric in terms.metrics]
        return [Cell(name or "mean"), Cell(count(labels) if isinstance(labels, int) else ""), *figures]

    names = (None, *(name for name in terms.classes if name in entry.classes))
    rows = [scores(name) for name in names]
    if donor and donor.deciding_images:
        rows.append(f"Without the {counted(donor.deciding_images, terms.unit)} of its own recordings")
        for name in names:
            figures = [without_own(team, donor, metric, name) for metric in terms.metrics]
            rows.append([Cell(name or "mean"), Cell(), *figures])
    columns = [Column(label, "number") for label in ("Labels", *terms.metrics.values())]
    return Table(f"The scores of {team.team}", [Column("Class"), *columns], rows)


def _entry_facts(entry: Entry) -> Iterator[tuple[str, Cell]]:
    received = utc(entry.received_at, seconds=True)
    yield (
        "Final entry",
        Cell(f"Submission {entry.submission}, {phrases.KINDS[entry.kind]}, received {received}"),
    )
    if (budget := entry.budget) and budget.p95_ms is not None:
        measured = f"{milliseconds(budget.p95_ms)} per frame on the server, at the 95th percentile"
        if budget.limits is None and budget.flops is not None:
            measured += f"; {format_flops(budget.flops)}, {budget.flops_basis or MISSING}"
        yield "Measured", Cell(measured)
    yield "File, SHA-256", Cell(entry.file_hash, is_code=True)
    if entry.predictions_hash != entry.file_hash:
        yield "Its predictions", Cell(entry.predictions_hash, is_code=True)
