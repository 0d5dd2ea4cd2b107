"""`torsobench score`."""

import atexit
import gc
import json
from pathlib import Path

import click

from evaluator.errors import Refused
from evaluator.tracks import DEFAULT_TRACK, get_track
from torsobench.task_choice import split_for_predictions, task_option


@click.command()
@click.argument("predictions", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--labels",
    required=True,
    metavar="SPLIT",
    type=click.Path(exists=True, path_type=Path),
    help="A labels file, or the folder that holds it.",
)
@click.option("--track", "track_name", default=DEFAULT_TRACK, show_default=True, help="What is being scored.")
@task_option
@click.option(
    "--classes", metavar="LIST", help="Your class order from 0 (ball,robot) or numbers (1=ball,2=robot)."
)
@click.option("--rules", help="The rule set. Detection has paper (the default) and torso-script.")
@click.option("--json", "as_json", is_flag=True, help="Print the scorecard as JSON.")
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
    if html_file and html_file.exists() and (html_file.samefile(predictions) or html_file.samefile(labels)):
        raise Refused(f"{html_file} is one of the inputs. Give --html a file of its own.")

    from evaluator.tracks.protocol import Upload
    from torsobench.whole_scorecard import scorecard_of

    atexit.register(gc.freeze)  # Collecting numba's objects at exit takes longer than the scoring.
    track = get_track(track_name)
    upload = Upload(predictions, str(predictions), classes)
    split = split_for_predictions(track, labels, task, upload).split
    card = scorecard_of(track, split, upload, rules or track.rules[0])
    if html_file:
        from templates.standalone import render_scorecard

        try:
            html_file.write_text(render_scorecard(card, track, predictions.name), "utf-8", "replace")
        except OSError as error:
            raise Refused(f"{html_file}: {error.strerror}. Give --html a file that can be written.") from None
    if as_json:
        click.echo(json.dumps(card))
    else:
        from torsobench.scorecard_table import print_scorecard

        print_scorecard(card)
