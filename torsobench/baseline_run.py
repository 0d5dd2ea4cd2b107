"""`torsobench baseline run`."""

import json
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from evaluator.errors import Refused
from evaluator.tracks import DEFAULT_TRACK, get_track
from torsobench.admin_site import db_with_its_files
from torsobench.options import json_option, profile_option, split_option

if TYPE_CHECKING:
    import onnx

    from evaluator.splits.split import LocatedSplit


def _known_rules(context: click.Context, option: click.Parameter, name: str | None) -> str | None:
    """As the option's type, the choice would import the track for every --help."""
    if name is None:
        return None
    return click.Choice(get_track(DEFAULT_TRACK).rules, case_sensitive=False).convert(name, option, context)


@click.command()
@click.argument("model")
@split_option(required=False)
@click.option(
    "--rules",
    metavar="NAME",
    callback=_known_rules,
    help="For a detector: torso-script gives the IoU of the dataset's yolo_eval.py.  [default: paper]",
)
@profile_option
@click.option(
    "--phase",
    metavar="PHASE",
    help="Enter it as a reference row. TORSOBENCH_DATA and DATABASE_URL say where.",
)
@click.option("--name", metavar="NAME", help="The row's name.  [default: the folder's]")
@click.option(
    "--as-predictions",
    is_flag=True,
    help="For a server without a sandbox: enter its predictions on --split, marked as run locally.",
)
@json_option("the scorecard, `budget` and `submission`")
def run(
    model: str,
    split_path: Path | None,
    rules: str | None,
    profile_name: str,
    phase: str | None,
    name: str | None,
    as_predictions: bool,
    as_json: bool,
) -> None:
    """Score a trained model on a split, or put it on a board.

    A detector's scores are printed in the layout of the TORSO-21 paper's Table 3.

    MODEL is small (the trained detector that comes with torsobench), a training's folder, a darknet folder
    with config.cfg, yolo_weights.weights and obj.names, or a checkpoint.pt. Only a checkpoint needs PyTorch.
    """
    from evaluator.splits.tasks import read_task
    from reference_models.submission_file import write_submission
    from reference_models.yolo.trained import title_of

    if not split_path and not phase:
        raise Refused("Give --split to score the model here, --phase to put it on a board, or both.")
    if as_predictions and not (split_path and phase):
        raise Refused("--as-predictions needs both --phase and, as --split, that phase's labels and images.")
    track, task, graph = load_baseline(model)
    if phase:
        _check_phase(phase, track, needs_images=not as_predictions)
    name = (name or "").strip() or title_of(model)
    result: dict[str, Any] = {}
    with tempfile.TemporaryDirectory() as folder:
        submission, predictions = Path(folder, "model.onnx"), Path(folder, "predictions.json")
        write_submission(graph, submission)
        if split_path:
            located = read_task(get_track(track), split_path, task, "a model for {}")
            result |= _score(submission, located, rules, profile_name, predictions, None if as_json else name)
        if phase:
            entry = predictions if as_predictions else submission
            result["submission"] = _enter(phase, entry, name, _note(model, run_locally=as_predictions))
    if as_json:
        click.echo(json.dumps(result))
    elif phase:
        click.echo(
            f"Submission {result['submission']} is queued. A worker will put it on the board of {phase}."
        )


def load_baseline(model: str) -> tuple[str, str | None, "onnx.ModelProto"]:
    """Its track, its task and its submission."""
    from reference_models.networks import load_trained
    from reference_models.yolo.trained import load_submission

    if trained := load_trained(model):
        network, graph = trained
        return network.track, network.task, graph
    return DEFAULT_TRACK, None, load_submission(model)


def _score(
    submission: Path,
    located: "LocatedSplit",
    rules: str | None,
    profile_name: str,
    predictions: Path,
    heading: str | None,
) -> dict[str, Any]:
    """With a heading, it prints the figures too."""
    import msgspec

    from evaluator.tracks.protocol import Upload
    from torsobench.baseline_table import print_table_3
    from torsobench.budget_table import print_budget
    from torsobench.local_run import profile_named, run_with_progress
    from torsobench.scorecard_table import print_scorecard
    from torsobench.whole_scorecard import scorecard_of

    profile, track = profile_named(profile_name), get_track(located.split.track)
    frames = track.models.frames(located.split, located.image_files())
    budget = run_with_progress(submission, frames, profile, predictions).budget
    upload = Upload(predictions, "The model's predictions")
    card = scorecard_of(track, located.split, upload, rules or track.rules[0])
    if heading:
        if track.name == DEFAULT_TRACK:
            print_table_3(card, heading)
        else:
            print_scorecard(card)
        print_budget(budget)
    return {**card, "budget": msgspec.to_builtins(budget)}


def _note(model: str, *, run_locally: bool) -> str:
    from reference_models.yolo.trained import SHIPPED

    what = "torsobench's small detector, trained on synthetic scenes" if model == SHIPPED else "A baseline"
    return f"{what}. Run locally, not in the sandbox." if run_locally else f"{what}."


def _check_phase(slug: str, track: str, *, needs_images: bool) -> None:
    """Before the run, which may take an hour."""
    from server.competition.services import find_phase

    with db_with_its_files() as db:
        version = find_phase(db, slug).rounds[-1].version
        if version.track != track:
            raise Refused(f"Phase {slug} is on the track {version.track}, and this model is for {track}.")
        if needs_images and None in version.image_hashes:
            raise Refused(
                f"The server lacks images of phase {slug}'s split, so it cannot run a model there. Put them "
                "beside the labels and run `torsobench admin apply` again, or use --as-predictions."
            )


def _enter(slug: str, path: Path, name: str, note: str) -> int:
    from server.submissions.references import enter_reference

    with db_with_its_files() as db:
        return enter_reference(db, slug, path, name, note).id
