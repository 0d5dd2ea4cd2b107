"""`torsobench split join`."""

from pathlib import Path

import click

from evaluator.text import printable

_split = click.Path(exists=True, path_type=Path)


@click.command(short_help="Add a further batch of images to a split.")
@click.argument("batch", type=_split)
@click.option("--into", type=_split, metavar="SPLIT", required=True, help="The split that grows.")
def join(batch: Path, into: Path) -> None:
    """Copy the images of the split BATCH into another split, with their labels, metadata and masks.

    What that split holds already stays as it is, and so does BATCH.
    """
    from curation import joining
    from curation.torso_file import TorsoFile

    split = TorsoFile.read(into)
    joined = joining.join(TorsoFile.read(batch), split)
    notices = {
        "Images that the split has already, and whose labels there stay": joined.present,
        "Images that got a new id, since theirs was taken": joined.renumbered,
    }
    for notice, names in notices.items():
        if names:
            click.echo(f"Notice: {notice}: {len(names):,}, such as {printable(names[0])}.", err=True)
    click.echo(f"Added {len(joined.added):,} images to {split.path}, which has {len(split.entries):,}.")
    click.echo(f"Images that are not labelled yet: {joined.waiting:,}.")
    if joined.earlier_version:
        click.echo(f"The earlier version is kept as {joined.earlier_version}")
