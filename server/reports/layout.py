"""Puts a report, or a team's page of it, into words."""

import itertools
import math
import shlex
from collections.abc import Iterator

from evaluator.budget.flop_count import format_flops
from evaluator.budget.verdict import BORDERLINE_FACTOR
from server.reports import phrases, spelling
from server.reports.document import Report, RulingOut, TeamResult, Terms
from server.reports.likeness import NEAR_IDENTICAL_SHARE
from server.reports.sheet import Block, Cell, Column, Facts, Paragraph, Section, Sheet, Table, Tone
from server.reports.team_layout import team_blocks, without_own
from templates import charts
from templates.wording import MISSING, count, counted, utc

_STATUS_TONES: dict[str, Tone] = {"provisional": "warn", "issued": "good", "superseded": "bad"}
_UNITS = "Scores are in percent, with their 95% intervals. Margins of scores are in percentage points."


def lay_out(report: Report) -> Sheet:
    title = "Qualification report" if report.rules.decides else "Results report"
    made = f"{'Issued' if report.number else 'Made'} {utc(report.made_at)}"
    own = report.teams[0] if report.for_team else None
    sections = [
        _team(report, own, Paragraph(_UNITS, is_hint=True)) if own else _decision(report),
        _likeness(report),
        _rulings(report),
        _donors(report),
        Section("rules", "The rules", list(_rules(report))),
        _provenance(report),
        None if own else _every_team(report),
    ]
    return Sheet(
        eyebrow=f"{report.competition} · {report.phase_title}",
        title=f"{title} {report.number}" if report.number else title,
        badge=Cell(report.status.capitalize(), tone=_STATUS_TONES[report.status]),
        byline=made
        + (f" by {report.issued_by}" if report.issued_by else "")
        + (" · One team's page" * bool(own)),
        notices=list(_notices(report)),
        tiles=[] if own else list(_tiles(report)),
        sections=[section for section in sections if section],
    )


def _notices(report: Report) -> Iterator[Paragraph]:
    if report.superseded_by:
        yield Paragraph(f"Report {report.superseded_by} supersedes this one, which no longer stands.", "bad")
    if report.revealed_at is None:
        yield Paragraph(
            "Provisional, and for organizers only: the phase has not been revealed. Final entries can still "
            "change, and teams must not learn these figures.",
            "warn",
        )
    elif report.status == "provisional":
        yield Paragraph("Provisional: the organizers have not issued this report, and it can change.", "warn")
    if report.is_rescoring:
        yield Paragraph("The entries are being scored again. These are the scores from before.", "warn")
    if report.notice:
        yield Paragraph(report.notice, "info")


def _tiles(report: Report) -> Iterator[tuple[str, Cell]]:
    teams = report.teams
    if report.rules.decides:
        waivers = sum(team.ruling == "waiver" for team in teams)
        by_waiver = f"{waivers} by waiver" if waivers else "by the rules"
        yield "Qualified", Cell(count(sum(bool(team.qualified) for team in teams)), by_waiver)
    yield "Teams", Cell(count(len(teams)), f"{sum(bool(team.entry) for team in teams):,} with an entry")
    yield "Flagged", Cell(count(sum(bool(team.flags) for team in teams)), "for a second look")
    yield (
        f"{report.rules.unit.capitalize()}s",
        Cell(count(report.labels.images), f"in the {report.labels.part} part"),
    )


def _anchor(team: TeamResult) -> str:
    return f"team-{team.team_id}"


def _decision(report: Report) -> Section:
    terms = report.rules
    title = "The decision" if terms.decides else "The ranking"
    if not report.teams:
        return Section("decision", title, [Paragraph("No team has registered.")])
    spans = {team.team_id: _span(team, terms.rank_by) for team in report.teams}
    axis = charts.fraction_axis(value for span in spans.values() for value in span or ())
    rows: list[list[Cell] | str] = []
    for heading, teams in itertools.groupby(report.teams, lambda team: _group(terms, team)):
        rows += [heading] if heading else []
        for team in teams:
            span, verdict = spans[team.team_id], phrases.decision(team)
            drawn = span and (axis.across(span[0]), axis.across(span[1]), axis.across(span[2]))
            grounds = phrases.grounds(terms, team) if team.place is None or not terms.decides else ""
            rows.append(
                [
                    Cell(count(team.place)),
                    Cell(team.team, link=_anchor(team)),
                    *([verdict] if verdict else []),
                    Cell(*spelling.score(team, terms.rank_by)),
                    Cell(whisker=drawn),
                    Cell(grounds, marks=tuple(phrases.FLAGS[flag] for flag in team.flags)),
                ]
            )
    columns = [
        Column("Place", "number"),
        Column("Team", "name"),
        *([Column("Decision", "tight")] if terms.decides else []),
        Column(f"Mean {terms.metrics[terms.rank_by]}", "number"),
        Column(f"{axis.ticks[0][1]} to {axis.ticks[-1][1]}", "drawn"),
        Column("Grounds and flags" if terms.decides else "Notes"),
    ]
    return Section("decision", title, [Table(title, columns, rows), Paragraph(_UNITS, is_hint=True)])


def _span(team: TeamResult, metric: str) -> tuple[float, float, float] | None:
    if team.entry is None or (value := team.entry.score(metric)) is None:
        return None
    low, high = team.entry.interval(metric) or (value, value)
    return low, value, high


def _group(terms: Terms, team: TeamResult) -> str:
    if team.place is None:
        return "Without a place"
    return f"Below the cut, which is after place {terms.top}" if terms.top and team.place > terms.top else ""


def _team(report: Report, team: TeamResult, *after: Block) -> Section:
    return Section(_anchor(team), team.team, [*team_blocks(report, team), *after], phrases.decision(team))


def _every_team(report: Report) -> Section | None:
    cards = [_team(report, team) for team in report.teams]
    return Section("teams", "Team by team", [], cards=cards) if cards else None


def _likeness(report: Report) -> Section | None:
    if not report.near_identical:
        return None
    note = (
        f"At least {NEAR_IDENTICAL_SHARE:.0%} of one final entry's predictions recur in another's, at almost "
        "the same place. The teams may have shared a model, or sent the same public one."
    )
    rows: list[list[Cell] | str] = [
        [Cell(phrases.listed(group.teams)), Cell(f"{math.floor(100 * group.share)}%")]
        for group in report.near_identical
    ]
    title = "Near-identical predictions"
    table = Table(title, [Column("Teams"), Column("Most in common", "number")], rows)
    return Section("near-identical", title, [Paragraph(note), table])


def rulings_table(rulings: list[RulingOut]) -> Table:
    columns = [Column("No.", "number"), Column("Team", "name"), Column("Ruling"), Column("Reason")]
    rows: list[list[Cell] | str] = [
        [
            Cell(str(ruling.id)),
            Cell(ruling.team),
            phrases.ruling(ruling),
            Cell(ruling.reason, utc(ruling.at) + (f", by {ruling.by}" if ruling.by else "")),
        ]
        for ruling in rulings
    ]
    return Table("Rulings", columns, rows)


def _rulings(report: Report) -> Section | None:
    return Section("rulings", "Rulings", [rulings_table(report.rulings)]) if report.rulings else None


def _donors(report: Report) -> Section | None:
    if not report.donors:
        return None
    metric, teams = report.rules.rank_by, {team.team: team for team in report.teams}
    rows: list[list[Cell] | str] = []
    for donor in report.donors:
        team = teams.get(donor.name) if donor.is_team else None
        scores = [Cell(spelling.score(team, metric)[0]), without_own(team, donor, metric)] if team else []
        name = Cell(donor.name, "" if team else "not a registered team")
        rows.append(
            [
                name,
                Cell(count(donor.images)),
                Cell(count(donor.deciding_images)),
                *(scores or [Cell(MISSING)] * 2),
            ]
        )
    labels = (
        f"{report.rules.unit.capitalize()}s",
        f"In the {report.labels.part} part",
        f"Mean {report.rules.metrics[metric]}",
        "Without its own",
    )
    table = Table("Donors", [Column("Donor"), *(Column(label, "number") for label in labels)], rows)
    note = (
        "A team that gave recordings may have trained on scenes like them, so its score is also shown on the "
        f"other {report.rules.unit}s alone. The decision uses all of them."
    )
    return Section("donors", "Donors of recordings", [Paragraph(note), table])


def _rules(report: Report) -> Iterator[Block]:
    terms = report.rules
    if terms.decides:
        yield Paragraph(
            f"Each team's final entry is judged on the {report.labels.part} part: first by the thresholds "
            "and the budget, then by its place among those who remain, and last by the organizers' rulings. "
            "A missing value never meets a rule. Of two equal scores, the earlier entry leads. "
            "A waiver takes no other team's place, and an exclusion frees none. A flag changes no decision."
        )
    else:
        yield Paragraph(
            "This phase decides no qualification. It ranks each team's final entry on the "
            f"{report.labels.part} part. Of two equal scores, the earlier entry leads."
        )
    yield Facts([(label, Cell(text)) for label, text in _terms(terms) if text])
    if terms.limits:
        yield Paragraph(_budget_note(terms), is_hint=True)


def _terms(terms: Terms) -> Iterator[tuple[str, str]]:
    thresholds = [
        f"{phrases.figure(terms, rule.metric, rule.class_name)} ≥ {spelling.threshold(rule.at_least)}"
        for rule in terms.thresholds
    ]
    yield "Track", terms.track
    yield "Classes", ", ".join(terms.classes)
    yield (
        f"{terms.unit.capitalize()}s",
        "; ".join(f"{key} is {' or '.join(values)}" for key, values in terms.where.items()),
    )
    yield "Rule set", terms.rule_set or ""
    yield "Entries", phrases.listed([f"{phrases.KINDS[kind]}s" for kind in terms.accepts])
    yield "Deadline", utc(terms.closes, seconds=True) if terms.closes else ""
    yield "Thresholds", ", ".join(thresholds)
    if limits := terms.limits:
        costs = [format_flops(limits.flops), *([spelling.exact_milliseconds(limits.ms)] if limits.ms else [])]
        machine = f"{counted(limits.cores, 'core')} with {limits.memory_mb:,} MB"
        yield "Budget", f"{terms.profile}: {phrases.listed(costs)} per frame, on {machine}"
    yield "Ranked by", phrases.figure(terms, None)
    yield "Places", f"the top {terms.top:,}" if terms.top else ""


def _budget_note(terms: Terms) -> str:
    note = "An ONNX model's FLOPs are counted from its graph, and a container's are declared by its team. "
    note += (
        "Too many fail an entry. " if terms.flops_decide else "They are flagged if over, and fail nobody. "
    )
    if terms.limits and terms.limits.ms:
        note += (
            "A time on the robot is an estimate, scaled from the time measured on the server, unless a "
            f"ruling gives one from a real robot. An estimate of up to {BORDERLINE_FACTOR} times the limit "
            "is tolerated, and so is a higher one that a busy server may have caused."
        )
    return note.strip()


def _provenance(report: Report) -> Section:
    labels = report.labels
    facts = [
        ("Split", Cell(f"{labels.split}, {labels.part} part, {counted(labels.images, report.rules.unit)}")),
        ("Its version", Cell(labels.version, is_code=True)),
        ("Labels, SHA-256", Cell(labels.file_hash, is_code=True)),
        ("Revealed", Cell(utc(report.revealed_at) if report.revealed_at else "not yet")),
        ("Made with", Cell(f"torsobench {report.torsobench_version}")),
    ]
    if not report.for_team:
        which = f"--number {report.number}" if report.number else "--provisional"
        command = f"torsobench report {shlex.quote(report.phase)} {which} --verify"
        facts.append(("To verify", Cell(command, is_code=True)))
    return Section("provenance", "What it rests on", [Facts(facts)])
