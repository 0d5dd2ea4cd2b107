"""Invitations, password resets and open registration."""

from datetime import timedelta

from sqlalchemy import ColumnElement, Select, select

from server import clock
from server.accounts import teams, users
from server.accounts.credentials import digest, new_secret
from server.accounts.models import Link, Purpose, Team, User
from server.accounts.viewer import Viewer
from server.audit import services as audit
from server.competition.services import current_competition
from server.database import Db
from server.errors import Denied, NotFound

LIFETIMES: dict[Purpose, timedelta] = {
    "member": timedelta(days=14),
    "team": timedelta(days=14),
    "organizer": timedelta(days=2),
    "reset": timedelta(days=2),
}
PATH = "/welcome/"
COMMAND_LINE_VIEWER = Viewer(audit.COMMAND_LINE, is_organizer=True)


def invite(db: Db, purpose: Purpose, by: Viewer, team: Team | None = None) -> str:
    """Returns the link's path."""
    with db.writing():
        if team and not (by.user or by.is_organizer) and users.members_of(db, team):
            message = "This team has members. One of them can invite you, or an organizer."
            raise Denied(403, "forbidden", message)
        return _make(db, Link(purpose=purpose, team=team), by)


def offer_reset(db: Db, user: User, by: Viewer) -> str:
    """Returns the link's path. The old password works until the link is used, but older links do not."""
    with db.writing():
        users.end_resets(db, user)
        return _make(db, Link(purpose="reset", user=user), by)


def _make(db: Db, link: Link, by: Viewer) -> str:
    secret = new_secret()
    link.secret_hash, link.expires_at = digest(secret), clock.now() + LIFETIMES[link.purpose]
    link.maker = by.user
    db.add(link)
    assert by.name
    audit.record(db, by.name, "made a link", describe(link))
    return PATH + secret


def describe(link: Link) -> str:
    if link.user:
        return f"a new password for {link.user.name}"
    if link.team:
        return f"a new member of {link.team.name}"
    return f"a new {link.purpose}"


def _open(condition: ColumnElement[bool]) -> Select[Link]:
    return select(Link).where(condition, Link.ended_at.is_(None), Link.expires_at > clock.now())


def find_link(db: Db, secret: str) -> Link:
    link = db.scalar(_open(Link.secret_hash == digest(secret)))
    if link is None or (link.user and link.user.is_removed):
        raise NotFound("This link has been used, has expired or was copied only in part. Ask for a new one.")
    return link


def open_links(db: Db, team: Team | None) -> list[Link]:
    """No team means those that only organizers can make."""
    return list(db.scalars(_open(Link.team == team).order_by(Link.id)))


def withdraw(db: Db, link_id: int, by: Viewer) -> None:
    with db.writing():
        link = db.scalar(_open(Link.id == link_id))
        if link is None or not by.may_see(link.team_id):
            raise NotFound("There is no such link. It may have been used already.")
        link.ended_at = clock.now()
        assert by.name
        audit.record(db, by.name, "withdrew a link", describe(link))


def redeem(db: Db, secret: str, name: str, password_hash: str, team_name: str) -> User:
    """A refusal, such as for a name that is taken, leaves the link as it was."""
    with db.writing():
        link = find_link(db, secret)
        link.ended_at = clock.now()
        if link.user:
            users.set_password(db, link.user, password_hash)
            audit.record(db, link.user.name, "reset a password", link.user.name)
            return link.user
        name = users.tidy_user_name(name)
        team = teams.add_team(db, team_name, name) if link.purpose == "team" else link.team
        assert team or link.purpose == "organizer"
        return users.add_hashed_user(db, name, password_hash, team, name)


def registration_is_open(db: Db) -> bool:
    competition = current_competition(db)
    return bool(competition and competition.rules.open_registration)


def require_open_registration(db: Db) -> None:
    if not registration_is_open(db):
        raise NotFound("Teams join by invitation. Ask the organizers for a link.")


def register(db: Db, name: str, password_hash: str, team_name: str) -> User:
    with db.writing():
        require_open_registration(db)
        name = users.tidy_user_name(name)
        return users.add_hashed_user(db, name, password_hash, teams.add_team(db, team_name, name), name)
