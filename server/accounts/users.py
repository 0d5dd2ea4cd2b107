"""Members and organizers, and their passwords."""

import re
import unicodedata

from sqlalchemy import delete, select, update

from evaluator.text import quoted
from server import clock
from server.accounts.credentials import hash_password, password_matches
from server.accounts.models import Link, Login, Membership, Team, Token, User
from server.accounts.names import MAX_NAME_LENGTH, name_key
from server.accounts.viewer import Viewer
from server.audit import services as audit
from server.database import Db
from server.errors import Denied, NotFound


def add_user(db: Db, name: str, password: str, team: Team | None, actor: str) -> User:
    """A member of the team or, with no team, an organizer."""
    return add_hashed_user(db, name, hash_password(password), team, actor)


def add_hashed_user(db: Db, name: str, password_hash: str, team: Team | None, actor: str) -> User:
    name = tidy_user_name(name)
    with db.writing():
        if user_named(db, name):
            raise Denied(409, "name_taken", f"The user name {quoted(name)} is taken. Choose another.")
        user = User(name=name, name_key=name_key(name), password_hash=password_hash, is_organizer=not team)
        db.add(user)
        if team:
            user.membership = Membership(team=team)
            audit.record(db, actor, "added a member", name, team=team.name)
        else:
            audit.record(db, actor, "added an organizer", name)
    return user


def tidy_user_name(name: str) -> str:
    """It has no spaces, so that in the audit log nobody can pass for the command line or a token."""
    name = unicodedata.normalize("NFC", name.strip())
    if not re.fullmatch(rf"[\w.@+-]{{1,{MAX_NAME_LENGTH}}}", name):
        message = f"A user name has up to {MAX_NAME_LENGTH} letters, digits and . _ - + @, and no spaces."
        raise Denied(422, "bad_name", message)
    return name


def user_named(db: Db, name: str) -> User | None:
    key = name_key(name)
    return db.scalar(select(User).where(User.name_key == key)) if key.isprintable() else None


def require_user_named(db: Db, name: str) -> User:
    user = user_named(db, name)
    if user is None:
        organizers = ", ".join(organizer.name for organizer in members_of(db, None)) or "none"
        raise NotFound(f"There is no user {quoted(name)}. The organizers are: {organizers}.")
    return user


def find_user(db: Db, user_id: int, viewer: Viewer) -> User:
    user = db.get(User, user_id)
    if user is None or user.is_removed or not viewer.may_see(user.team.id if user.team else None):
        raise NotFound("There is no such user. They may have been removed already.")
    return user


def members_of(db: Db, team: Team | None) -> list[User]:
    """No team means the organizers."""
    belongs = User.membership.has(Membership.team == team) if team else User.is_organizer
    return list(db.scalars(select(User).where(belongs).order_by(User.name_key)))


def verified_hash(db: Db, user: User | None, password: str) -> str | None:
    """The user's stored hash if the password is right. No transaction is open while it is checked."""
    stored = user.password_hash if user else None
    db.release()
    return stored if password_matches(stored, password) else None


def change_password(db: Db, user: User, old: str, new: str) -> str:
    """Signs the user out everywhere, and returns the new hash."""
    checked = verified_hash(db, user, old)
    fresh = hash_password(new)
    with db.writing():
        if user.password_hash != checked:
            raise Denied(403, "wrong_password", "The current password is not right.")
        set_password(db, user, fresh)
        audit.record(db, user.name, "changed a password", user.name)
    return fresh


def set_password(db: Db, user: User, password_hash: str) -> None:
    """Also ends the user's sessions and reset links."""
    user.password_hash = password_hash
    db.execute(delete(Login).where(Login.user_id == user.id))
    end_resets(db, user)


def end_resets(db: Db, user: User) -> None:
    db.execute(
        update(Link).where(Link.user_id == user.id, Link.ended_at.is_(None)).values(ended_at=clock.now())
    )


def remove_user(db: Db, user_id: int, by: Viewer) -> str:
    """Ends all that they could get back in with: sessions, tokens and the links that they made."""
    with db.writing():
        user = find_user(db, user_id, by)
        if user is by.user:
            raise Denied(409, "yourself", "You cannot remove yourself. Ask somebody else to.")
        assert by.name
        if user.team:
            audit.record(db, by.name, "removed a member", user.name, team=user.team.name)
        else:
            audit.record(db, by.name, "removed an organizer", user.name)
        set_password(db, user, "")
        user.name_key, user.membership, user.is_organizer = None, None, False
        live_tokens = update(Token).where(Token.user_id == user.id, Token.revoked_at.is_(None))
        db.execute(live_tokens.values(revoked_at=clock.now()))
        db.execute(
            update(Link).where(Link.maker_id == user.id, Link.ended_at.is_(None)).values(ended_at=clock.now())
        )
        return user.name
