from pathlib import Path

import click

from torsobench import admin_operations, admin_people, admin_storage
from torsobench.admin_site import db_with_its_files, naming_lost_files
from torsobench.build_runner import build_runner


@click.group()
def admin() -> None:
    """Set up and look after a competition. TORSOBENCH_DATA and DATABASE_URL say which."""


@admin.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--preview", is_flag=True, help="Say what would change, and change nothing.")
def apply(file: Path, preview: bool) -> None:
    """Make the competition what a competition.toml says."""
    from server.audit.services import COMMAND_LINE
    from server.competition import applying

    plan = applying.plan(file.read_bytes(), str(file), file.parent)
    with db_with_its_files() as db, naming_lost_files(db):
        outcome = applying.preview(db, plan) if preview else applying.apply(db, plan, COMMAND_LINE)
    click.echo("\n".join(outcome.changes) or "Nothing changes.")
    for warning in outcome.warnings:
        click.echo(f"Warning: {warning}", err=True)


@admin.command(short_help="Publish a phase's private ranking.")
@click.argument("phase")
def reveal(phase: str) -> None:
    """Publish a phase's private ranking, and freeze its final entries."""
    from server.audit.services import COMMAND_LINE
    from server.competition.services import find_phase
    from server.leaderboard import finals
    from server.site import Site

    with Site.open().db() as db:
        finals.reveal(db, find_phase(db, phase), COMMAND_LINE)
    click.echo(f"Phase {phase} is revealed.")


@admin.command()
@click.argument("phase")
def rescore(phase: str) -> None:
    """Score a phase's entries again. The board switches when all are done."""
    from server.audit.services import COMMAND_LINE
    from server.competition import rounds
    from server.competition.services import find_phase
    from server.site import Site

    with Site.open().db() as db:
        rounds.rescore(db, find_phase(db, phase), COMMAND_LINE)
    click.echo(f"The entries of phase {phase} are queued.")


for command in (
    *admin_operations.COMMANDS,
    *admin_people.COMMANDS,
    *admin_storage.COMMANDS,
    build_runner,
):
    admin.add_command(command)
