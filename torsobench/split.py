"""`torsobench split`: making and inspecting splits."""

import secrets
from pathlib import Path
from typing import Literal

import click

from evaluator.errors import Refused
from torsobench.image_size import ImageSize


@click.group()
def split() -> None:
    """Make and inspect splits."""


@split.command(context_settings={"show_default": True})
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--count", type=click.IntRange(1, 100_000), default=400, help="How many images to draw.")
@click.option(
    "--seed",
    type=click.IntRange(0, 2**128),
    help="The same seed gives the same files, labels included.  [default: random]",
)
@click.option("--size", default="640x480", type=ImageSize(), help="In pixels.")
@click.option(
    "--layout",
    type=click.Choice(["simulation", "reality"], case_sensitive=False),
    default="simulation",
    help="Which of TORSO-21's collections to follow. Simulation adds the crossbar, depth and poses.",
)
def synth(
    folder: Path,
    count: int,
    seed: int | None,
    size: tuple[int, int],
    layout: Literal["reality", "simulation"],
) -> None:
    """Draw synthetic soccer scenes with exact labels into FOLDER.

    Scenes are set up as in the TORSO-21 paper, and drawn by torsobench's own simple renderer, not by Webots.
    """
    from rich.console import Console
    from rich.progress import Progress

    from curation.synthetic import write_split

    if seed is None:
        seed = secrets.randbits(96)
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task("Drawing", total=count)
        try:
            labels_file = write_split(
                folder,
                count=count,
                seed=seed,
                size=size,
                layout=layout,
                on_image=lambda: progress.advance(task),
            )
        except OSError as error:
            raise Refused(
                f"{folder}: cannot be written ({error.strerror}). Choose another folder."
            ) from error
    click.echo(f"Drew {count:,} synthetic images with --seed {seed}. Their labels are in {labels_file}")
