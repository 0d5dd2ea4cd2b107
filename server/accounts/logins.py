"""Signed-in browsers. The cookie holds only a secret, so that a session can be ended from here."""

from dataclasses import dataclass
from datetime import timedelta

from flask_login import UserMixin
from sqlalchemy import delete

from server import clock
from server.accounts.credentials import digest, new_secret
from server.accounts.models import Login, Token, User
from server.accounts.viewer import Viewer
from server.database import Db
from server.errors import Denied

LIFETIME = timedelta(days=30)


@dataclass
class SignedIn(UserMixin):  # type: ignore[misc]
    """What Flask-Login calls a user."""

    id: str
    viewer: Viewer


def start_with_password(db: Db, user: User | None, verified_hash: str | None) -> SignedIn:
    if user and verified_hash:
        with db.writing():
            # The password may have been changed while it was being checked.
            if user.password_hash == verified_hash:
                return _start(db, Login(user=user), Viewer.of_user(user))
    raise Denied(403, "wrong_password", "The user name or the password is not right.")


def start_with_token(db: Db, token: Token | None) -> SignedIn:
    if token is None:
        raise Denied(403, "wrong_token", "That token is not known. It may have been revoked.")
    with db.writing():
        return _start(db, Login(token=token), Viewer.of_token(token))


def _start(db: Db, login: Login, viewer: Viewer) -> SignedIn:
    secret = new_secret()
    login.secret_hash, login.expires_at = digest(secret), clock.now() + LIFETIME
    db.add(login)
    db.execute(delete(Login).where(Login.expires_at <= clock.now()))
    return SignedIn(secret, viewer)


def resume(db: Db, secret: str) -> SignedIn | None:
    login = db.get(Login, digest(secret))
    if login is None or login.expires_at <= clock.now():
        return None
    if login.user:
        return SignedIn(secret, Viewer.of_user(login.user))
    if login.token and not login.token.revoked_at:
        return SignedIn(secret, Viewer.of_token(login.token))
    return None


def end(db: Db, secret: str) -> None:
    with db.writing():
        db.execute(delete(Login).where(Login.secret_hash == digest(secret)))
