"""`torsobench split stats`."""

from __future__ import annotations

import io
import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from evaluator.errors import Refused
from evaluator.tracks import DEFAULT_TRACK, get_track, track_names
from torsobench.options import json_option
from torsobench.task_choice import task_option

if TYPE_CHECKING:
    from evaluator.splits.split import LocatedSplit
    from evaluator.splits.statistics import Statistics


@click.command()
@click.argument("split", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--track",
    type=click.Choice(track_names(), case_sensitive=False),
    help="Whose labels to count.  [default: those of class folders, or detection's and any masks]",
)
@task_option
@click.option(
    "--heatmaps", type=click.Path(dir_okay=False, path_type=Path), help="Draw the heatmaps into this new PNG."
)
@json_option("all figures")
def stats(split: Path, track: str | None, task: str | None, heatmaps: Path | None, as_json: bool) -> None:
    """Count the labels of SPLIT, and show where in the image they lie."""
    import numpy as np

    from evaluator.splits.folder_tracks import track_of_folders
    from evaluator.splits.statistics import statistics_of

    track = track or track_of_folders(split)
    located = _read(split, track or DEFAULT_TRACK, task)
    everything = np.ones(len(located.split.images), bool)
    statistics = statistics_of(get_track(located.split.track), located.split, everything)
    if not track and (located.labels_file.parent / "segmentations").is_dir():
        _add_masks(statistics, located.labels_file)
    if heatmaps:
        _draw(statistics, heatmaps)
    if as_json:
        click.echo(json.dumps(statistics))
    else:
        from torsobench.statistics_table import print_statistics

        print_statistics(statistics, get_track(located.split.track).unit)


def _read(path: Path, track: str, task: str | None) -> LocatedSplit:
    """While a split is being labelled, the images that are done."""
    from curation.torso_file import TorsoFile
    from evaluator.splits.tasks import read_task

    try:
        return read_task(get_track(track), path, task)
    except Refused as refusal:
        if track != DEFAULT_TRACK or task:
            raise
        try:
            labels = TorsoFile.read(path)
        except Refused:
            raise refusal from None
    located = labels.labelled()
    waiting = len(labels.entries) - len(located.split.images)
    click.echo(f"Notice: Images that are not labelled yet are left out: {waiting:,}.", err=True)
    return located


def _add_masks(statistics: Statistics, labels_file: Path) -> None:
    import numpy as np

    from evaluator.splits.statistics import class_statistics

    track = get_track("segmentation")
    try:
        split = track.read_split(labels_file).split
        if len(split.images) != statistics["images"]:
            raise Refused("They would cover other images than the labels.")
    except Refused as refusal:
        click.echo(f"Notice: The masks are left out. {refusal}", err=True)
        return
    classes = class_statistics(track, split, np.ones(len(split.images), bool))
    statistics["classes"] |= classes
    statistics["labels"] += sum(figures["labels"] for figures in classes.values())


def _draw(statistics: Statistics, path: Path) -> None:
    from curation.saving import new_file
    from templates.heatmaps import heatmap_sheet

    densities = {
        name: grid for name, figures in statistics["classes"].items() if (grid := figures["density"])
    }
    if not densities:
        raise Refused("This track has no heatmaps. Leave out --heatmaps.")
    if path.suffix.lower() != ".png":
        raise Refused(f"{path}: the heatmaps are a PNG. End the name in .png.")
    file = io.BytesIO()
    heatmap_sheet(densities).save(file, "PNG")
    new_file(path, file.getvalue())
