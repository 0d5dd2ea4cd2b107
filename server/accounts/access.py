"""Who is asking, and access rules that read as decorators."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from flask import abort, g, redirect, request, session, url_for
from flask_login import current_user

from server.accounts import tokens
from server.accounts.models import Team, User
from server.accounts.viewer import Viewer
from server.errors import Denied
from server.web import db

P = ParamSpec("P")
R = TypeVar("R")

SAFE_METHODS = frozenset(("GET", "HEAD", "OPTIONS"))
NOBODY = Viewer()


def current_viewer() -> Viewer:
    if "viewer" not in g:
        g.viewer = _identify()
    viewer: Viewer = g.viewer
    return viewer


def bearer_token() -> str | None:
    sent = request.authorization if "HTTP_AUTHORIZATION" in request.environ else None
    return (sent.token or "") if sent and sent.type == "bearer" else None


def is_api() -> bool:
    return request.path.startswith("/api/")


def _identify() -> Viewer:
    """A request with a token is judged by the token alone. A cookie never authorises a write to the API."""
    if (secret := bearer_token()) is not None:
        token = tokens.find_token(db(), secret)
        return Viewer.of_token(token) if token else NOBODY
    if not session or (is_api() and request.method not in SAFE_METHODS):
        return NOBODY
    return current_user.viewer if current_user.is_authenticated else NOBODY


def current_team() -> Team:
    team = current_viewer().team
    assert team, "the view lacks @team_required"
    return team


def current_person() -> User:
    user = current_viewer().user
    assert user, "the view lacks @password_required"
    return user


def current_actor() -> str:
    """The viewer's name for the audit log."""
    name = current_viewer().name
    assert name, "the view lacks an access rule"
    return name


def _ask_to_sign_in() -> None:
    if is_api() or bearer_token() is not None:
        raise Denied(401, "not_signed_in", "Send a valid token, as: Authorization: Bearer TOKEN")
    back = request.script_root + request.full_path.removesuffix("?") if request.method == "GET" else None
    abort(redirect(url_for("accounts.sign_in", next=back), 303))


def _requires(
    allowed: Callable[[Viewer], object], refusal: str
) -> Callable[[Callable[P, R]], Callable[P, R]]:
    def decorate(view: Callable[P, R]) -> Callable[P, R]:
        @wraps(view)
        def guarded(*args: P.args, **kwargs: P.kwargs) -> R:
            if current_viewer().name is None:
                _ask_to_sign_in()
            if not allowed(current_viewer()):
                raise Denied(403, "forbidden", refusal)
            return view(*args, **kwargs)

        return guarded

    return decorate


def signed_in_required(view: Callable[P, R]) -> Callable[P, R]:
    return _requires(lambda _: True, "")(view)


def team_required(view: Callable[P, R]) -> Callable[P, R]:
    return _requires(lambda viewer: viewer.team, "This is for members of a team.")(view)


def organizer_required(view: Callable[P, R]) -> Callable[P, R]:
    return _requires(lambda viewer: viewer.is_organizer, "This is for organizers.")(view)


def password_required(view: Callable[P, R]) -> Callable[P, R]:
    refusal = "A token cannot manage accounts. Sign in with your user name and password."
    return _requires(lambda viewer: viewer.user, refusal)(view)


def takes_upload(view: Callable[P, R]) -> Callable[P, R]:
    """For a team's view that calls `receive` before it acts.

    The body stays unread until then, so `receive` is what checks a form's CSRF token.
    """
    guarded = team_required(view)
    vars(guarded)["takes_upload"] = True
    return guarded


def is_upload_view(view: object) -> bool:
    return hasattr(view, "takes_upload")
