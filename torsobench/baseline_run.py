"""`torsobench baseline run`."""

import json
import tempfile
from pathlib import Path
from typing import Any

import click

from evaluator.errors import Refused
from evaluator.tracks import get_track
from torsobench.run import profile_named, run_with_progress

_TRACK = "detection"


@click.command()
@click.argument("model")
@click.option(
    "--split",
    "split_path",
    metavar="SPLIT",
    type=click.Path(exists=True, path_type=Path),
    help="Run it here, on these labels and images.",
)
@click.option(
    "--rules",
    type=click.Choice(get_track(_TRACK).rules, case_sensitive=False),
    default=get_track(_TRACK).rules[0],
    show_default=True,
    help="torso-script gives the IoU of the dataset's yolo_eval.py.",
)
@click.option(
    "--profile",
    default="nao-v6",
    show_default=True,
    metavar="P",
    help="For --split: a built-in hardware profile, a TOML file with a profile's keys, or none.",
)
@click.option("--phase", help="Enter it as a reference row. TORSOBENCH_DATA and DATABASE_URL say where.")
@click.option("--name", help="The row's name.  [default: the folder's]")
@click.option(
    "--as-predictions",
    is_flag=True,
    help="For a server without a sandbox: enter its predictions on --split, marked as run locally.",
)
@click.option(
    "--json", "as_json", is_flag=True, help="Print the scorecard, `budget` and `submission` as JSON."
)
def run(
    model: str,
    split_path: Path | None,
    rules: str,
    profile: str,
    phase: str | None,
    name: str | None,
    as_predictions: bool,
    as_json: bool,
) -> None:
    """Score a detector in the layout of the paper's Table 3, or put it on a board.

    MODEL is small (the trained detector that comes with torsobench), a darknet folder with config.cfg,
    yolo_weights.weights and obj.names, or a checkpoint.pt. Only a checkpoint needs PyTorch.
    """
    from reference_models.yolo.submission import write_submission
    from reference_models.yolo.trained import load_submission, title_of

    if not split_path and not phase:
        raise Refused("Give --split to score the detector here, --phase to put it on a board, or both.")
    if as_predictions and not (split_path and phase):
        raise Refused("--as-predictions needs both --phase and, as --split, that phase's labels and images.")
    if phase:
        _check_phase(phase, needs_images=not as_predictions)
    name = (name or "").strip() or title_of(model)
    result: dict[str, Any] = {}
    with tempfile.TemporaryDirectory() as folder:
        submission, predictions = Path(folder, "model.onnx"), Path(folder, "predictions.json")
        write_submission(load_submission(model), submission)
        if split_path:
            result |= _score(submission, split_path, rules, profile, predictions, None if as_json else name)
        if phase:
            entry = predictions if as_predictions else submission
            result["submission"] = _enter(phase, entry, name, _note(model, run_locally=as_predictions))
    if as_json:
        click.echo(json.dumps(result))
    elif phase:
        click.echo(
            f"Submission {result['submission']} is queued. A worker will put it on the board of {phase}."
        )


def _score(
    submission: Path, split_path: Path, rules: str, profile_name: str, predictions: Path, heading: str | None
) -> dict[str, Any]:
    """With a heading, it prints the figures too."""
    import msgspec

    from evaluator.tracks.protocol import Upload
    from torsobench.baseline_table import print_table_3
    from torsobench.budget_table import print_budget
    from torsobench.whole_scorecard import scorecard_of

    profile, track = profile_named(profile_name), get_track(_TRACK)
    located = track.read_split(split_path)
    frames = track.models.frames(located.split, located.image_files())
    budget = run_with_progress(submission, frames, profile, predictions).budget
    card = scorecard_of(track, located.split, Upload(predictions, "The detector's predictions"), rules)
    if heading:
        print_table_3(card, heading)
        print_budget(budget)
    return {**card, "budget": msgspec.to_builtins(budget)}


def _note(model: str, *, run_locally: bool) -> str:
    from reference_models.yolo.trained import SHIPPED

    what = "torsobench's small detector, trained on synthetic scenes" if model == SHIPPED else "A baseline"
    return f"{what}. Run locally, not in the sandbox." if run_locally else f"{what}."


def _check_phase(slug: str, *, needs_images: bool) -> None:
    """Before the run, which may take an hour."""
    from server.competition.services import find_phase
    from server.site import Site

    with Site.open().db() as db:
        version = find_phase(db, slug).rounds[-1].version
        if version.track != _TRACK:
            raise Refused(f"Phase {slug} is on the track {version.track}, and this is a detector.")
        if needs_images and None in version.image_hashes:
            raise Refused(
                f"The server lacks images of phase {slug}'s split, so it cannot run a model there. Put them "
                "beside the labels and run `torsobench admin apply` again, or use --as-predictions."
            )


def _enter(slug: str, path: Path, name: str, note: str) -> int:
    from server.site import Site
    from server.submissions.references import enter_reference

    with Site.open().db() as db:
        return enter_reference(db, slug, path, name, note).id
