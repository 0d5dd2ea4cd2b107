import unicodedata

from sqlalchemy import select

from evaluator.text import quoted
from server.accounts.models import Team
from server.audit import services as audit
from server.database import Db
from server.errors import Denied, NotFound

MAX_NAME_LENGTH = 80


def name_key(name: str) -> str:
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())


def add_team(db: Db, name: str, actor: str) -> Team:
    name = unicodedata.normalize("NFC", " ".join(name.split()))
    if not 0 < len(name) <= MAX_NAME_LENGTH or not name.isprintable():
        raise Denied(422, "bad_name", f"A team's name has 1 to {MAX_NAME_LENGTH} printable characters.")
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


def all_teams(db: Db) -> list[Team]:
    return list(db.scalars(select(Team).order_by(Team.name_key)))
