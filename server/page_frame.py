"""What surrounds every page: the competition's name and notice, and who is looking."""

from typing import NamedTuple

from flask import Flask
from sqlalchemy.exc import SQLAlchemyError

import templates
from server import clock
from server.accounts.access import current_viewer
from server.competition.services import current_competition
from server.web import db


class Masthead(NamedTuple):
    name: str = "torsobench"
    notice: str | None = None
    viewer_name: str | None = None
    team_name: str | None = None
    is_organizer: bool = False


def register(app: Flask) -> None:
    templates.equip(app.jinja_env).globals.update(masthead=masthead, now=lambda: clock.now())


def masthead() -> Masthead:
    """Plain values, and defaults where the database is down, so that the error page can say so."""
    try:
        competition, viewer = current_competition(db()), current_viewer()
        named = Masthead(competition.rules.name, competition.rules.notice) if competition else Masthead()
        return named._replace(
            viewer_name=viewer.name,
            team_name=viewer.team.name if viewer.team else None,
            is_organizer=viewer.is_organizer,
        )
    except SQLAlchemyError:
        return Masthead()
