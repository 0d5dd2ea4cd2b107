"""`torsobench score`."""

import atexit
import gc
import json
from pathlib import Path

import click

from evaluator.tracks import get_track
from torsobench.options import classes_option, json_option, track_option
from torsobench.output_files import check_output, writing
from torsobench.task_choice import split_for_predictions, task_option


@click.command()
@click.argument("predictions", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--labels",
    required=True,
    metavar="SPLIT",
    type=click.Path(exists=True, path_type=Path),
    help="A labels file or the split's folder.",
)
@track_option
@task_option
@classes_option
@click.option(
    "--rules", metavar="NAME", help="The rule set. Detection has paper (the default) and torso-script."
)
@json_option("the scorecard")
@click.option(
    "--html",
    "html_file",
    metavar="FILE",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    help="Also write the scorecard as one self-contained page.",
)
def score(
    predictions: Path,
    labels: Path,
    track_name: str,
    task: str | None,
    classes: str | None,
    rules: str | None,
    as_json: bool,
    html_file: Path | None,
) -> None:
    """Score PREDICTIONS, a file or a folder, against labels."""
    from evaluator.tracks.protocol import Upload
    from torsobench.whole_scorecard import scorecard_of

    atexit.register(gc.freeze)  # Collecting numba's objects at exit takes longer than the scoring.
    track = get_track(track_name)
    upload = Upload(predictions, str(predictions), classes)
    located = split_for_predictions(track, labels, task, upload)
    if html_file:
        check_output(html_file, predictions, located.labels_file)
    card = scorecard_of(track, located.split, upload, rules or track.rules[0])
    if html_file:
        from templates.standalone import render_scorecard

        with writing(html_file):
            html_file.write_text(render_scorecard(card, track, predictions.name), "utf-8", "replace")
    if as_json:
        click.echo(json.dumps(card))
    else:
        from torsobench.scorecard_table import print_scorecard

        print_scorecard(card)
