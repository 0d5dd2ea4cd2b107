"""`torsobench run`."""

import json
import shutil
import tempfile
from pathlib import Path

import click

from evaluator.tracks import get_track
from torsobench.options import json_option, profile_option, split_option, track_option
from torsobench.output_files import check_output, writing
from torsobench.task_choice import split_for_model, task_option


@click.command()
@click.argument("model", type=click.Path(exists=True, path_type=Path))
@split_option()
@profile_option
@track_option
@task_option
@click.option("--output", type=click.Path(dir_okay=False, path_type=Path), help="Keep the predictions here.")
@json_option("the scorecard and `budget`")
def run(
    model: Path,
    split_path: Path,
    profile_name: str,
    track_name: str,
    task: str | None,
    output: Path | None,
    as_json: bool,
) -> None:
    """Run MODEL on a split as the server would: scores, timing and the budget verdict.

    MODEL is an ONNX file, a zip or folder with one and its model.toml, or a container image's archive.
    Only a container needs Docker. An ONNX file is not isolated, so run only your own.
    """
    import msgspec

    from evaluator.tracks.protocol import Upload
    from torsobench.local_run import end_of_log, profile_named, run_with_progress
    from torsobench.whole_scorecard import scorecard_of

    profile = profile_named(profile_name)
    track = get_track(track_name)
    located = split_for_model(track, split_path, task, model)
    if output:
        check_output(output, model, located.labels_file)
    frames = track.models.frames(located.split, located.image_files())
    with tempfile.TemporaryDirectory() as folder:
        result = run_with_progress(model, frames, profile, Path(folder) / "predictions.json")
        if output:
            with writing(output):
                shutil.copyfile(result.predictions, output)
        upload = Upload(result.predictions, f"The predictions of {model}")
        card = scorecard_of(track, located.split, upload, track.rules[0])
    if log := end_of_log(result.log):
        click.echo(log, err=True)
    if not result.steady:
        click.echo("This machine was busy or changed its speed, so the times are less sure.", err=True)
    if as_json:
        click.echo(json.dumps({**card, "budget": msgspec.to_builtins(result.budget)}))
    else:
        from torsobench.budget_table import print_budget
        from torsobench.scorecard_table import print_scorecard

        print_scorecard(card)
        print_budget(result.budget)
