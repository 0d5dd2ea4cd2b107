"""`torsobench split convert`."""

from pathlib import Path

import click

from evaluator.text import printable


@click.command(short_help="Convert labels to TORSO-21, COCO, CVAT or YOLO.")
@click.argument("source", type=click.Path(exists=True, path_type=Path))
@click.argument("output", type=click.Path(path_type=Path), required=False)
@click.option(
    "--to",
    "form",
    type=click.Choice(["torso", "coco", "yolo", "cvat"], case_sensitive=False),
    help="The form of OUTPUT, unless it ends in .yaml, .json or .xml.",
)
@click.option(
    "--into",
    type=click.Path(exists=True, path_type=Path),
    metavar="SPLIT",
    help="Instead of OUTPUT: put the labels into this split, which keeps its ids and metadata.",
)
def convert(source: Path, output: Path | None, form: str | None, into: Path | None) -> None:
    """Convert the labels of SOURCE, in the form of TORSO-21, COCO or CVAT.

    OUTPUT is a new labels file, or a new folder that gets the images too.
    """
    from curation.converting import forms
    from curation.converting.merging import merge_labels
    from curation.torso_file import TorsoFile

    if output and not into:
        for notice in forms.convert(forms.read_any(source), output, form):
            click.echo(f"Notice: {notice}", err=True)
        click.echo(f"Wrote {output}")
        return
    if output or not into or form not in (None, "torso"):
        raise click.UsageError("Give either OUTPUT and its form, or --into SPLIT.")
    split = TorsoFile.read(into)
    merged = merge_labels(forms.read_any(source), split)
    if merged.kept:
        click.echo(
            f"Notice: Images that came without labels, and keep the split's: {merged.kept:,}.", err=True
        )
    if merged.thinned:
        click.echo(
            f"Notice: Images that now have fewer labels: {len(merged.thinned):,}, such as "
            f"{printable(merged.thinned[0])}. If the task lacked them, restore the earlier version.",
            err=True,
        )
    click.echo(f"Put the labels of {merged.taken:,} images into {split.path}.")
    click.echo(f"Images that are not labelled yet: {merged.waiting:,}.")
    click.echo(f"The earlier version is kept as {merged.earlier_version}")
