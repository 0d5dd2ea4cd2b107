"""For commands that work on a competition. A shell's settings easily differ from the server's."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from evaluator.errors import Refused

if TYPE_CHECKING:
    from server.database import Db


def db_with_its_files() -> Db:
    """For storing, copying or deleting files, which must happen where the workers look."""
    from server.site import Site

    site = Site.open()
    if site.settings.database_url:
        site.require_own_folder()
    return site.db()


@contextmanager
def naming_lost_files(db: Db) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        if not Path(error.filename or "").is_relative_to(db.site.files.folder):
            raise
        from server.operations.doctor import FROM_BACKUP

        raise Refused(f"The stored file {error.filename} is missing. {FROM_BACKUP}") from None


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
