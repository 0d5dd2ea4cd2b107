"""`torsobench split masks`."""

from pathlib import Path

import click

from torsobench.progress_bar import progress_bar

_OUTCOMES = {
    "proposed": "Proposed below a labelled field edge",
    "proposed without an edge": "Proposed as all field, since no edge is labelled",
    "kept": "Kept as they were",
    "not labelled": "Left for when they are labelled",
}


@click.command(
    context_settings={"show_default": True}, short_help="Propose masks of the field and its lines."
)
@click.argument("split", type=click.Path(exists=True, path_type=Path))
@click.option("--smoothing", type=click.FloatRange(0, 20), default=1.0, help="The blur's radius, in pixels.")
@click.option(
    "--window", type=click.IntRange(3, 1000), default=101, help="The square that a pixel is compared with."
)
@click.option(
    "--contrast", type=click.IntRange(0, 255), default=18, help="How many grey levels whiter a line is."
)
@click.option("--redo", is_flag=True, help="Also replace earlier proposals that nobody has corrected.")
def masks(split: Path, smoothing: float, window: int, contrast: int, redo: bool) -> None:
    """Propose masks of the field and its lines for the labelled images of SPLIT, for you to correct.

    Lengths are for an image of 640 × 480, and scale with its size. A corrected mask is never replaced.
    """
    from curation.line_masks import Thresholding
    from curation.proposed_masks import propose_masks
    from curation.torso_file import TorsoFile

    labels = TorsoFile.read(split)
    with progress_bar("Proposing", len(labels.entries)) as advance:
        outcomes = propose_masks(labels, Thresholding(smoothing, window, contrast), redo, advance)
    for outcome, count in (+outcomes).most_common():
        click.echo(f"{_OUTCOMES[outcome]}: {count:,}")
    click.echo(f"The masks are in {labels.path.parent / 'segmentations'}")
