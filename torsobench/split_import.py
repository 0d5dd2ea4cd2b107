"""`torsobench split import`."""

from pathlib import Path

import click

from torsobench.progress_bar import progress_bar


@click.command("import", short_help="Add recordings to a split.")
@click.argument("table", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--every", type=click.IntRange(1), default=1, metavar="N", help="Take only every Nth frame.")
def import_(table: Path, folder: Path, every: int) -> None:
    """Add the recordings that TABLE lists to the split in FOLDER, which may be new.

    TABLE is a CSV file with the columns recording, location, league and donor, and any others that you like.
    A recording is a video or a folder of frames. It lies beside the table under its name, or where a column
    `file` says.
    """
    from curation.importing.adding import import_recordings
    from evaluator.text import printable

    with progress_bar("Importing") as advance:
        imported = import_recordings(table, folder, every, advance)
    for name, count in imported.images.items():
        click.echo(f"{printable(name)}: {count:,} images")
    for notice in imported.notices:
        click.echo(f"Notice: {notice}", err=True)
    if total := sum(imported.images.values()):
        click.echo(f"Added {total:,} images to {imported.labels_file}. They are not labelled yet.")
    else:
        click.echo(f"{imported.labels_file} has all of these recordings already.")
    if imported.earlier_version:
        click.echo(f"Its earlier version is kept as {imported.earlier_version}")
