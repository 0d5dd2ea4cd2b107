"""Renaming a team, and removing one that was added by mistake."""

from sqlalchemy import delete, exists, select

from server.accounts import teams, users
from server.accounts.models import Link, Login, Team, Token
from server.accounts.viewer import Viewer
from server.audit import services as audit
from server.competition.models import Extension
from server.competition.services import all_phases
from server.database import Db
from server.errors import Denied
from server.reports.models import IssuedReport, Ruling
from server.submissions.models import Submission


def rename(db: Db, team_id: int, name: str, actor: str) -> None:
    with db.writing():
        team = teams.get_team(db, team_id)
        before = team.name
        teams.give_name(db, team, name)
        if team.name != before:
            audit.record(db, actor, "renamed a team", team.name, before=before)
            for phase in all_phases(db):
                phase.touch()


def obstacle_to_removal(db: Db, team: Team) -> str | None:
    if db.scalar(select(exists().where(Submission.team_id == team.id))):
        return "A team with submissions stays on record. Disqualify them, and revoke its access."
    if db.scalar(select(exists().where(Ruling.team_id == team.id))):
        return "A team with a ruling stays on record."
    reports = db.scalars(select(IssuedReport.document))
    if any(result.team_id == team.id for report in reports for result in report.teams):
        return "A team that an issued report lists stays on record."
    return None


def remove(db: Db, team_id: int, by: Viewer) -> None:
    """With its members, tokens and links."""
    assert by.name
    with db.writing():
        team = teams.get_team(db, team_id)
        if obstacle := obstacle_to_removal(db, team):
            raise Denied(409, "has_records", obstacle)
        for member in users.members_of(db, team):
            users.remove_user(db, member.id, by)
        db.flush()
        db.execute(delete(Login).where(Login.token_id.in_(select(Token.id).where(Token.team_id == team.id))))
        for record in (Token, Link, Extension):
            db.execute(delete(record).where(record.team_id == team.id))
        audit.record(db, by.name, "removed a team", team.name)
        db.delete(team)
        for phase in all_phases(db):
            phase.touch()
