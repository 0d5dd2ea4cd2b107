"""Finding a report, what a viewer may see of it, and issuing one."""

import hashlib
from typing import NamedTuple

import msgspec
from msgspec.structs import replace
from sqlalchemy import func, select

from server.accounts.teams import get_team
from server.accounts.viewer import Viewer
from server.audit import services as audit
from server.competition.models import Phase, Round
from server.database import Db
from server.errors import Denied, NotFound
from server.leaderboard.finals import missing_scores
from server.reports.document import Report
from server.reports.drafting import draft
from server.reports.models import IssuedReport
from server.reports.team_page import team_page

_OF_THE_OCCASION = {"status", "number", "superseded_by", "made_at", "issued_by", "torsobench_version"}


class Found(NamedTuple):
    report: Report
    round: Round
    """The scoring that it rests on."""


def latest_number(db: Db, phase: Phase) -> int:
    """0 until a report is issued."""
    return db.scalar(select(func.max(IssuedReport.number)).where(IssuedReport.phase_id == phase.id)) or 0


def find_report(db: Db, phase: Phase, number: int | None = None, *, provisional: bool = False) -> Found:
    """By default the last one that was issued or, until then, a provisional one."""
    latest = latest_number(db, phase)
    if provisional and number is not None:
        raise Denied(400, "bad_query", "A provisional report has no number. Ask for one or the other.")
    if provisional or (number is None and not latest):
        return Found(draft(db, phase), phase.shown_round)
    number = latest if number is None else number
    if not 1 <= number <= latest:
        known = f"The latest is number {latest}." if latest else "None has been issued yet."
        raise NotFound(f"Phase {phase.slug} has no report {number}. {known}")
    issued = db.scalars(select(IssuedReport).filter_by(phase_id=phase.id, number=number)).one()
    if number == latest:
        return Found(issued.document, issued.round)
    return Found(replace(issued.document, status="superseded", superseded_by=latest), issued.round)


def report_for(
    db: Db, phase: Phase, viewer: Viewer, *, number: int | None, provisional: bool, team_id: int | None
) -> Report:
    """Organizers get the whole, or any team's page. A team gets its own page, from the reveal on."""
    if not viewer.is_organizer:
        if viewer.team is None or provisional or team_id not in (None, viewer.team.id):
            raise Denied(
                403, "forbidden", "A team sees its own page of the report. The rest is for organizers."
            )
        if phase.revealed_at is None:
            raise Denied(403, "not_revealed", f"Your page of the report comes when {phase.slug} is revealed.")
        team_id = viewer.team.id
    report = find_report(db, phase, number, provisional=provisional).report
    return team_page(report, get_team(db, team_id)) if team_id else report


def facts_of(report: Report) -> str:
    """A hash of what a report says, whenever and by whomever it was made."""
    # As it would be read back, where a whole number in a field of floats has become a float.
    report = msgspec.convert(msgspec.to_builtins(report), Report, str_keys=True)
    facts = {
        key: value for key, value in msgspec.structs.asdict(report).items() if key not in _OF_THE_OCCASION
    }
    return hashlib.sha256(msgspec.json.encode(facts)).hexdigest()


def changes_since(db: Db, phase: Phase, report: Report) -> str | None:
    """A note for organizers, if the latest report no longer says what the facts do."""
    if report.status != "issued" or report.for_team:
        return None
    now = draft(db, phase)
    if facts_of(now) == facts_of(report):
        return None
    before = {team.team_id for team in report.teams if team.qualified}
    turned = [team.team for team in now.teams if bool(team.qualified) != (team.team_id in before)]
    effect = f"The decision would differ for: {', '.join(turned)}." if turned else "No decision would differ."
    return f"The facts have changed since report {report.number} was issued. {effect}"


def obstacle_to_issue(db: Db, phase: Phase) -> str | None:
    if phase.revealed_at is None:
        return f"Phase {phase.slug} has not been revealed. A report can be issued after that."
    if phase.pending_round:
        return f"Phase {phase.slug} is being scored again. A report can be issued when that is complete."
    if trouble := missing_scores(db, phase):
        return f"Phase {phase.slug} {trouble}"
    latest = find_report(db, phase).report
    if latest.number and facts_of(latest) == facts_of(draft(db, phase)):
        return f"Nothing has changed since report {latest.number} was issued."
    return None


def issue(db: Db, phase: Phase, actor: str, facts_seen: str | None = None) -> Report:
    """`facts_seen` makes sure that an organizer issues the report that was on the screen."""
    # Drafting is slow, so it is done before the writer's lock is taken and then comes from the cache.
    draft(db, phase)
    with db.writing():
        if obstacle := obstacle_to_issue(db, phase):
            raise Denied(409, "cannot_issue", obstacle)
        number = latest_number(db, phase) + 1
        report = replace(draft(db, phase), status="issued", number=number, issued_by=actor)
        if facts_seen not in (None, facts_of(report)):
            raise Denied(
                409, "facts_changed", "The facts have changed since you read the report. Read it again."
            )
        db.add(IssuedReport(phase_id=phase.id, number=number, round_id=phase.shown_round.id, document=report))
        qualified = [team.team for team in report.teams if team.qualified]
        audit.record(db, actor, "issued a report", phase.slug, number=number, qualified=qualified)
    return report
