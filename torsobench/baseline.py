"""`torsobench baseline`: the reference models."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any

import click

from evaluator.errors import Refused
from evaluator.tracks import DEFAULT_TRACK, get_track
from torsobench.baseline_falls import falls
from torsobench.baseline_run import load_baseline, run
from torsobench.image_size import ImageSize
from torsobench.options import json_option, split_option

if TYPE_CHECKING:
    from reference_models.plan import Plan
    from reference_models.training import Trained


@click.group(commands=[run, falls])
def baseline() -> None:
    """Train, export and run the reference models."""


@baseline.command()
@click.argument("model")
@split_option()
@click.option(
    "--output",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="A new folder, or that of a training to resume.",
)
@click.option(
    "--size", type=ImageSize(), help="A built-in network's input. A detector takes multiples of 32."
)
@click.option("--steps", type=click.IntRange(1, 10**8), help="How many batches to learn from.")
@click.option("--batch-size", type=click.IntRange(2, 4096), help="Images in each batch.")
@click.option(
    "--learning-rate", type=click.FloatRange(0, 1, min_open=True), help="The learning rate at its peak."
)
@click.option(
    "--seed", type=click.IntRange(0, 2**32), help="The same seed gives the same weights.  [default: 0]"
)
@click.option(
    "--device",
    type=click.Choice(["auto", "cpu", "cuda"], case_sensitive=False),
    default="auto",
    show_default=True,
    help="auto takes a CUDA GPU where there is one.",
)
@json_option("the submission's path and each step's loss")
def train(
    model: str,
    split_path: Path,
    output: Path,
    size: tuple[int, int] | None,
    device: str,
    as_json: bool,
    **plan_options: Any,
) -> None:
    """Train a reference model. The same command resumes an interrupted training.

    MODEL is a detector: small, yolov4-tiny, yolov4, a darknet .cfg, or a darknet folder whose weights to
    start from. Or it is another track's network: kick, ready, openpose, openpose-small, segmenter, st-gcn.
    Each has its own defaults for the size, the steps, the batch size and the learning rate.
    """
    from reference_models.pytorch import require_pytorch

    require_pytorch("Training")

    from reference_models.plan import SUBMISSION_FILE

    usual_plan, run_training = _training(model, split_path, size)
    plan = replace(usual_plan, **{key: value for key, value in plan_options.items() if value is not None})
    with _refusing_file_errors(output):
        losses, resumed_at = run_training(plan, output, device)
    submission = output / SUBMISSION_FILE
    if as_json:
        click.echo(json.dumps({"submission": str(submission), "resumed_at": resumed_at, "losses": losses}))
        return
    twentieth = max(len(losses) // 20, 1)
    resumed = f", resumed after {resumed_at:,}" if resumed_at else ""
    click.echo(
        f"Trained for {len(losses):,} steps{resumed}. "
        f"The loss went from {fmean(losses[:twentieth]):.2f} to {fmean(losses[-twentieth:]):.2f}.\n"
        f"The submission is {submission}. Score it with: torsobench baseline run {output} --split SPLIT"
    )


def _training(
    model: str, split_path: Path, size: tuple[int, int] | None
) -> tuple["Plan", Callable[["Plan", Path, str], "Trained"]]:
    from evaluator.splits.tasks import read_task
    from reference_models.networks import NETWORKS
    from reference_models.recipe import train_network
    from reference_models.yolo.starting_points import starting_point
    from reference_models.yolo.trainer import train_detector

    if network := NETWORKS.get(model.casefold()):
        located = read_task(get_track(network.track), split_path, network.task, "`baseline train {}`")
        return network.recipe.plan, partial(train_network, model.casefold(), located, size)
    located = get_track("detection").read_split(split_path)
    start = starting_point(model, located, size)
    return start.plan, partial(train_detector, start, located)


@baseline.command()
@click.argument("model")
@click.option(
    "--output",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="A .onnx file, or a .zip with model.onnx and its model.toml.",
)
def export(model: str, output: Path) -> None:
    """Write a trained model as an ONNX submission.

    MODEL is small (the trained detector that comes with torsobench), a training's folder, a darknet folder,
    or a checkpoint.pt. Only a checkpoint needs PyTorch.
    """
    from reference_models.submission_file import write_submission

    if output.suffix.lower() not in (".onnx", ".zip"):
        raise Refused(f"--output {output}: the name must end in .onnx or .zip.")
    if output.exists():
        raise Refused(f"{output} exists. Choose another --output, or remove it first.")
    with _refusing_file_errors(output):
        track, _, graph = load_baseline(model)
        write_submission(graph, output)
    option = "" if track == DEFAULT_TRACK else f" --track {track}"
    click.echo(f"Wrote {output}. Try it with: torsobench run {output} --split SPLIT{option}")


@contextmanager
def _refusing_file_errors(output: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Refused(
            f"{error.filename or output}: {error.strerror}. Mend that, and run this again."
        ) from None
