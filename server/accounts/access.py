"""Who is asking, and access rules that read as decorators."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from flask import g, request

from server.accounts import tokens
from server.accounts.models import Team
from server.accounts.viewer import Viewer
from server.errors import Denied
from server.web import db

P = ParamSpec("P")
R = TypeVar("R")


def current_viewer() -> Viewer:
    if "viewer" not in g:
        g.viewer = _identify()
    viewer: Viewer = g.viewer
    return viewer


def _identify() -> Viewer:
    sent = request.authorization
    token = tokens.find_token(db(), sent.token) if sent and sent.type == "bearer" and sent.token else None
    return Viewer(token.team.name, token.team) if token else Viewer()


def current_team() -> Team:
    team = current_viewer().team
    assert team, "the view lacks @team_required"
    return team


def _requires(
    allowed: Callable[[Viewer], object], refusal: str
) -> Callable[[Callable[P, R]], Callable[P, R]]:
    def decorate(view: Callable[P, R]) -> Callable[P, R]:
        @wraps(view)
        def guarded(*args: P.args, **kwargs: P.kwargs) -> R:
            if current_viewer().name is None:
                raise Denied(401, "not_signed_in", "Send a valid token, as: Authorization: Bearer TOKEN")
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
