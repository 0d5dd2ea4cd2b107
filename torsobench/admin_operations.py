"""The `admin` commands for looking after an installation."""

import json
import sys
from pathlib import Path

import click

from torsobench.admin_site import db_with_its_files
from torsobench.options import json_option

COLOURS = {"ok": "green", "warning": "yellow", "problem": "red"}


@click.command(short_help="Write all records and stored files to a zip.")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup(file: Path) -> None:
    """Write all records and stored files to a zip, also while the server runs."""
    from server.operations.backups import back_up

    with db_with_its_files() as db:
        contents = back_up(db.site, file)
    click.echo(f"Wrote {file}. Submissions: {contents.submissions:,}. Files: {contents.files:,}.")
    click.echo("It holds the hidden labels and the secret key, so keep it private.")


@click.command(short_help="Fill an empty installation from a backup.")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def restore(file: Path) -> None:
    """Fill an empty installation from a backup, on SQLite or PostgreSQL."""
    from server.operations import backups
    from server.site import Site

    contents = backups.restore(Site.open(), file)
    click.echo(f"Restored {file}. Submissions: {contents.submissions:,}. Files: {contents.files:,}.")
    click.echo("Start the server and its workers, or restart them if they are running.")


@click.command()
@json_option()
def doctor(as_json: bool) -> None:
    """Check the database, queue, disk, splits and sandbox. Exits with 1 on a problem."""
    from server.operations.doctor import examine
    from server.settings import Settings

    findings = list(examine(Settings.from_environment()))
    if as_json:
        click.echo(json.dumps({"findings": [finding._asdict() for finding in findings]}))
    else:
        for check, state, message in findings:
            click.echo(f"{click.style(state.ljust(8), COLOURS[state])} {check:<9} {message}")
    if any(finding.state == "problem" for finding in findings):
        sys.exit(1)


COMMANDS = (backup, restore, doctor)
