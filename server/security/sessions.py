"""The session cookie, and signing a browser in and out."""

from flask import Flask, g, request, session
from flask.sessions import SecureCookieSessionInterface
from flask_login import LoginManager, current_user, login_user
from werkzeug.local import LocalProxy

from server.accounts import logins
from server.accounts.access import current_viewer
from server.web import db


class _Sessions(SecureCookieSessionInterface):
    def get_cookie_secure(self, app: Flask) -> bool:
        return request.is_secure


def register(app: Flask) -> None:
    app.session_interface = _Sessions()
    app.config.update(
        SESSION_COOKIE_NAME="torsobench_session",
        SESSION_COOKIE_SAMESITE="Lax",
        PERMANENT_SESSION_LIFETIME=logins.LIFETIME,
        # A slow answer must not put back a cookie that has changed meanwhile.
        SESSION_REFRESH_EACH_REQUEST=False,
    )
    manager = LoginManager(app, add_context_processor=False)
    # Laptops change their address all day at a venue.
    manager.session_protection = None
    manager.user_loader(lambda secret: logins.resume(db(), secret))
    app.jinja_env.globals["viewer"] = LocalProxy(current_viewer)


def sign_in(signed_in: logins.SignedIn) -> None:
    sign_out()
    session.permanent = True
    login_user(signed_in)
    g.viewer = signed_in.viewer


def sign_out() -> None:
    """The CSRF token goes too, so that none that was planted before survives."""
    if current_user.is_authenticated:
        logins.end(db(), current_user.id)
    session.clear()
    g.pop("csrf_token", None)
