"""For commands that change a competition. A shell's settings easily differ from the server's."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from server.database import Db


def db_with_its_files() -> Db:
    """For storing or deleting files, which must happen where the workers look."""
    from server.site import Site

    site = Site.open()
    if site.settings.database_url:
        site.require_own_folder()
    return site.db()


def warn_without_competition(db: Db) -> None:
    """People may come before the rules, but more often it is the wrong folder."""
    from server.competition.services import current_competition

    if current_competition(db) is None:
        place = (
            "the database of DATABASE_URL" if db.site.settings.database_url else db.site.settings.data_folder
        )
        click.echo(
            f"Warning: There is no competition in {place} yet. If your server has one, this will not work "
            "there: set TORSOBENCH_DATA and DATABASE_URL as for the server, and run the command again.",
            err=True,
        )
