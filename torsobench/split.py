"""`torsobench split`: making and inspecting splits."""

import secrets
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Literal

import click

from evaluator.errors import Refused
from torsobench.image_size import ImageSize
from torsobench.progress_bar import progress_bar
from torsobench.split_check import check
from torsobench.split_convert import convert
from torsobench.split_import import import_
from torsobench.split_join import join
from torsobench.split_masks import masks
from torsobench.split_overlap import overlap
from torsobench.split_select import select
from torsobench.split_stats import stats

_folder = click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
_count = click.option("--count", type=click.IntRange(1, 100_000), default=400, help="How many to make.")
_seed = click.option(
    "--seed",
    type=click.IntRange(0),
    help="The same seed gives the same files, labels included.  [default: random]",
)


@click.group()
def split() -> None:
    """Make and inspect splits."""


for _command in (import_, select, overlap, convert, join, masks, check, stats):
    split.add_command(_command)


@split.command(
    context_settings={"show_default": True},
    short_help="Draw synthetic scenes for detection and segmentation.",
)
@_folder
@_count
@_seed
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
    from curation.synthetic import write_split

    _draw(partial(write_split, size=size, layout=layout), folder, count, seed)


@split.command(
    context_settings={"show_default": True}, short_help="Draw synthetic images for the gesture track."
)
@_folder
@_count
@_seed
@click.option(
    "--task",
    type=click.Choice(["kick", "ready"], case_sensitive=False),
    help="Only this one.  [default: both]",
)
def gestures(folder: Path, count: int, seed: int | None, task: str | None) -> None:
    """Draw a synthetic referee's gestures into the class folders of FOLDER."""
    from curation.gestures import write_gesture_split

    _draw(partial(write_gesture_split, tasks=[task]) if task else write_gesture_split, folder, count, seed)


@split.command(
    context_settings={"show_default": True}, short_help="Make synthetic clips for the action track."
)
@_folder
@_count
@_seed
def clips(folder: Path, count: int, seed: int | None) -> None:
    """Make synthetic clips of skeletons for the action track, in a folder for each of six motions."""
    from curation.clips import write_clip_split

    _draw(write_clip_split, folder, count, seed, "clips")


@split.command(
    context_settings={"show_default": True}, short_help="Draw synthetic frames for `baseline falls`."
)
@_folder
@_seed
@click.option("--motion", default="falling", help="Or walking, standing, kicking, standup or fallen.")
def film(folder: Path, seed: int | None, motion: str) -> None:
    """Draw 30 synthetic frames of one robot's motion, for `torsobench baseline falls`."""
    from curation.clips import write_film

    _draw(partial(write_film, motion=motion), folder, 30, seed, "frames")


@split.command(
    context_settings={"show_default": True}, short_help="Draw synthetic images for the pose track."
)
@_folder
@_count
@_seed
@click.option("--size", default="640x480", type=ImageSize(), help="In pixels.")
def poses(folder: Path, count: int, seed: int | None, size: tuple[int, int]) -> None:
    """Draw synthetic NAOs from close by into FOLDER, with COCO keypoint labels."""
    from curation.poses import write_pose_split

    _draw(partial(write_pose_split, size=size), folder, count, seed)


def _draw(
    write: Callable[..., Path], folder: Path, count: int, seed: int | None, what: str = "images"
) -> None:
    if seed is None:
        seed = secrets.randbits(96)
    with progress_bar("Drawing", count) as advance:
        try:
            written = write(folder, count=count, seed=seed, on_image=advance)
        except OSError as error:
            raise Refused(
                f"{folder}: cannot be written ({error.strerror}). Choose another folder."
            ) from error
    place = "They are in" if written.is_dir() else "Their labels are in"
    click.echo(f"Drew {count:,} synthetic {what} with --seed {seed}. {place} {written}")
