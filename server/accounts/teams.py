from sqlalchemy import select

from evaluator.text import quoted
from server.accounts.models import Team
from server.accounts.names import name_key, tidy_name
from server.audit import services as audit
from server.database import Db
from server.errors import Denied, NotFound


def add_team(db: Db, name: str, actor: str) -> Team:
    name = tidy_name(name, "team")
    with db.writing():
        if namesake := db.scalar(select(Team).where(Team.name_key == name_key(name))):
            raise Denied(409, "name_taken", f"There is already a team {quoted(namesake.name)}.")
        team = Team(name=name, name_key=name_key(name))
        db.add(team)
        audit.record(db, actor, "added a team", name)
    return team


def find_team(db: Db, name: str) -> Team:
    team = db.scalar(select(Team).where(Team.name_key == name_key(name))) if name.isprintable() else None
    if team is None:
        raise NotFound(f"There is no team {quoted(name)}.")
    return team


def get_team(db: Db, team_id: int) -> Team:
    team = db.get(Team, team_id)
    if team is None:
        raise NotFound(f"There is no team {team_id}.")
    return team


def all_teams(db: Db) -> list[Team]:
    return list(db.scalars(select(Team).order_by(Team.name_key)))
