"""The `admin` command that frees disk space."""

import click

from torsobench.admin_site import db_with_its_files


@click.command(short_help="Delete old model files.")
@click.option(
    "--older-than",
    "days",
    metavar="DAYS",
    type=click.IntRange(0, 9999),
    default=7,
    show_default=True,
    help="Only files that are older than this many days.",
)
@click.option("--preview", is_flag=True, help="Say what would be deleted, and delete nothing.")
def prune(days: int, preview: bool) -> None:
    """Delete old model files, but none that is a final entry or could still become one."""
    from rich.filesize import decimal

    from server.audit.services import COMMAND_LINE
    from server.organizer import pruning
    from templates.wording import counted

    with db_with_its_files() as db:
        files = pruning.prunable(db, days) if preview else pruning.prune(db, days, COMMAND_LINE)
        for entry in (submission for file in files for submission in file.submissions):
            click.echo(f"Submission {entry.id} of {entry.entrant}: {entry.file_name}")
    freed = decimal(sum(file.size for file in files))
    click.echo(f"{'Would prune' if preview else 'Pruned'} {counted(len(files), 'model file')}, {freed}.")


COMMANDS = (prune,)
