"""API tokens: shown once, and stored only as a hash."""

import hashlib
import secrets

from sqlalchemy import select

from server.accounts.models import Team, Token
from server.database import Db


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def issue_token(db: Db, team: Team, name: str) -> str:
    secret = f"tb_{secrets.token_urlsafe(32)}"
    with db.writing():
        db.add(Token(team=team, name=name, secret_hash=digest(secret)))
    return secret


def find_token(db: Db, secret: str) -> Token | None:
    return db.scalar(select(Token).where(Token.secret_hash == digest(secret), Token.revoked_at.is_(None)))
