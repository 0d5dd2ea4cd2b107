"""`torsobench run`."""

from __future__ import annotations

import json
import shutil
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

import click

from evaluator.errors import Refused
from evaluator.tracks import DEFAULT_TRACK, get_track
from torsobench.task_choice import split_for_model, task_option

if TYPE_CHECKING:
    from evaluator.budget.profiles import Profile
    from evaluator.sandbox.model import RunResult
    from evaluator.sandbox.model_side import Frames

_LOG_LINES = 40


@click.command()
@click.argument("model", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--split",
    "split_path",
    required=True,
    metavar="SPLIT",
    type=click.Path(exists=True, path_type=Path),
    help="A labels file or the folder that holds it, with the images.",
)
@click.option(
    "--profile",
    "profile_name",
    default="nao-v6",
    show_default=True,
    metavar="P",
    help="A built-in hardware profile, a TOML file with a profile's keys, or none.",
)
@click.option("--track", "track_name", default=DEFAULT_TRACK, show_default=True, help="What is being scored.")
@task_option
@click.option("--output", type=click.Path(dir_okay=False, path_type=Path), help="Keep the predictions here.")
@click.option("--json", "as_json", is_flag=True, help="Print the scorecard, with `budget`, as JSON.")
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

    MODEL is an ONNX file, a zip or folder with one and its model.toml, or an image archive.
    Only an image needs Docker. An ONNX file is not isolated, so run only your own.
    """
    import msgspec

    from evaluator.tracks.protocol import Upload
    from torsobench.whole_scorecard import scorecard_of

    profile = profile_named(profile_name)
    track = get_track(track_name)
    located = split_for_model(track, split_path, task, model)
    if output:
        _check_output(output, model, located.labels_file)
    frames = track.models.frames(located.split, located.image_files())
    with tempfile.TemporaryDirectory() as folder:
        result = run_with_progress(model, frames, profile, Path(folder) / "predictions.json")
        if output:
            shutil.copyfile(result.predictions, output)
        upload = Upload(result.predictions, f"The predictions of {model}")
        card = scorecard_of(track, located.split, upload, track.rules[0])
    if log := _end_of(result.log):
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


def profile_named(name: str) -> Profile | None:
    from evaluator.budget.profiles import BUILT_IN_PROFILES, Profile
    from evaluator.settings_file import read_toml
    from evaluator.text import quoted

    if name.lower() in (*BUILT_IN_PROFILES, "none"):
        return BUILT_IN_PROFILES.get(name.lower())
    if not Path(name).is_file():
        raise Refused(
            f"--profile: {quoted(name)} is neither a file nor one of {', '.join(BUILT_IN_PROFILES)} and none."
        )
    return read_toml(Path(name).read_bytes(), name, Profile)


def _check_output(output: Path, *inputs: Path) -> None:
    """Before the run, which may take an hour."""
    if output.exists() and any(output.samefile(path) for path in inputs):
        raise Refused(f"{output}: the predictions would overwrite this input. Choose another --output.")
    try:
        with tempfile.TemporaryFile(dir=output.parent):
            pass
    except OSError as error:
        raise Refused(f"{output}: cannot write there ({error.strerror}). Choose another --output.") from None


def run_with_progress(path: Path, frames: Frames, profile: Profile | None, predictions: Path) -> RunResult:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from evaluator.sandbox.failures import ModelFailed, SandboxFault
    from evaluator.sandbox.sandbox import Sandbox
    from evaluator.sandbox.settings import Settings

    console = Console(stderr=True)
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    # A thread that redraws the bar would disturb the clock.
    bar = Progress(
        *columns, console=console, auto_refresh=False, transient=True, disable=not console.is_terminal
    )
    try:
        with bar:
            task = bar.add_task("Frames", total=len(frames.rows))
            with Sandbox.at_home(Settings.from_environment()).prepare(path, str(path)) as model:
                return model.run(
                    frames,
                    profile,
                    predictions,
                    key=b"",
                    onnx_only=False,
                    hidden=False,
                    progress=lambda done, total: bar.update(task, completed=done, refresh=True),
                )
    except ModelFailed as failure:
        cause = failure.detail if failure.category == "gave_up" else f"{failure} {failure.detail}"
        raise Refused(f"{path}: {cause}\n{_end_of(failure.log)}".strip()) from None
    except SandboxFault as fault:
        raise click.ClickException(str(fault)) from None


def _end_of(log: str) -> str:
    from evaluator.text import printable

    lines = [f"  {printable(line.expandtabs(), 500)}" for line in log.strip().splitlines()[-_LOG_LINES:]]
    return "\n".join(["The end of the model's log:", *lines]) if lines else ""
