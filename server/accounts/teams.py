from sqlalchemy import select

from evaluator.text import quoted
from server.accounts.models import Team
from server.accounts.names import name_key, tidy_name
from server.audit import services as audit
from server.database import Db
from server.errors import Denied, NotFound


def add_team(db: Db, name: str, actor: str) -> Team:
    team = Team()
    with db.writing():
        give_name(db, team, name)
        db.add(team)
        audit.record(db, actor, "added a team", team.name)
    return team


def give_name(db: Db, team: Team, name: str) -> None:
    name = tidy_name(name, "team")
    namesake = db.scalar(select(Team).where(Team.name_key == name_key(name)))
    if namesake and namesake is not team:
        raise Denied(409, "name_taken", f"There is already a team {quoted(namesake.name)}.")
    team.name, team.name_key = name, name_key(name)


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
