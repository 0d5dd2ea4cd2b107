"""API tokens: shown once, and stored only as a hash."""

from sqlalchemy import select

from server import clock
from server.accounts.credentials import digest, new_secret
from server.accounts.models import Team, Token, User
from server.accounts.names import tidy_name
from server.accounts.viewer import Viewer
from server.audit import services as audit
from server.database import Db
from server.errors import NotFound


def issue_token(db: Db, holder: Team | User, name: str, actor: str) -> str:
    secret, name = new_secret("tb_"), tidy_name(name, "token")
    with db.writing():
        team, user = (holder, None) if isinstance(holder, Team) else (holder.team, holder)
        if user and user.is_removed:
            raise NotFound(f"{user.name} has been removed.")
        db.add(Token(team=team, user=user, name=name, secret_hash=digest(secret)))
        audit.record(db, actor, "issued a token", holder.name, token=name)
    return secret


def find_token(db: Db, secret: str) -> Token | None:
    return db.scalar(select(Token).where(Token.secret_hash == digest(secret), Token.revoked_at.is_(None)))


def tokens_of(db: Db, team: Team | None) -> list[Token]:
    """Those that still work. No team means the organizers."""
    live = select(Token).where(Token.team == team, Token.revoked_at.is_(None))
    return list(db.scalars(live.order_by(Token.id)))


def revoke_token(db: Db, token_id: int, by: Viewer) -> None:
    with db.writing():
        token = db.get(Token, token_id)
        if token is None or token.revoked_at or not by.may_see(token.team_id):
            raise NotFound("There is no such token. It may have been revoked already.")
        token.revoked_at = clock.now()
        holder = token.user or token.team
        assert holder and by.name
        audit.record(db, by.name, "revoked a token", holder.name, token=token.name)
