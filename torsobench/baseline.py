"""`torsobench baseline`: the reference models."""

import json
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

import click

from evaluator.errors import Refused
from evaluator.tracks import get_track
from torsobench.baseline_run import run
from torsobench.image_size import ImageSize


@click.group(commands=[run])
def baseline() -> None:
    """Train, export and run the reference models."""


@baseline.command()
@click.argument("model")
@click.option(
    "--split",
    "split_path",
    required=True,
    metavar="SPLIT",
    type=click.Path(exists=True, path_type=Path),
    help="A labels file or the folder that holds it, with the images.",
)
@click.option(
    "--output",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="A new folder, or that of a training to resume.",
)
@click.option("--size", type=ImageSize(), help="A built-in network's input, in multiples of 32.")
@click.option("--steps", type=click.IntRange(1, 10**8), help="How many batches to learn from.")
@click.option("--batch-size", type=click.IntRange(2, 4096), help="Images in each.")
@click.option("--learning-rate", type=click.FloatRange(0, 1, min_open=True), help="At its peak.")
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
@click.option(
    "--json", "as_json", is_flag=True, help="Print the submission's path and each step's loss as JSON."
)
def train(
    model: str,
    split_path: Path,
    output: Path,
    size: tuple[int, int] | None,
    device: str,
    as_json: bool,
    **plan_options: Any,
) -> None:
    """Train a detector. The same command resumes an interrupted training.

    MODEL is small, yolov4-tiny, yolov4, a darknet .cfg, or a darknet folder whose weights to start from.
    Each has its own defaults for the size, the steps, the batch size and the learning rate.
    """
    from reference_models.pytorch import require_pytorch

    require_pytorch("Training")

    from reference_models.yolo.starting_points import starting_point
    from reference_models.yolo.trainer import SUBMISSION_FILE, train_detector

    located = get_track("detection").read_split(split_path)
    start = starting_point(model, located, size)
    plan = replace(start.plan, **{key: value for key, value in plan_options.items() if value is not None})
    try:
        losses, resumed_at = train_detector(start, located, plan, output, device)
    except OSError as error:
        raise Refused(
            f"{error.filename or output}: {error.strerror}. Mend that, and run this again."
        ) from None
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


@baseline.command()
@click.argument("model")
@click.option(
    "--output",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="A .onnx file, or a .zip with model.onnx and its model.toml.",
)
def export(model: str, output: Path) -> None:
    """Write a detector as an ONNX submission.

    MODEL is small (the trained detector that comes with torsobench), a darknet folder, or a checkpoint.pt.
    Only a checkpoint needs PyTorch.
    """
    from reference_models.yolo.submission import write_submission
    from reference_models.yolo.trained import load_submission

    if output.suffix.lower() not in (".onnx", ".zip"):
        raise Refused(f"--output {output}: the name must end in .onnx or .zip.")
    if output.exists():
        raise Refused(f"{output} exists. Choose another --output, or remove it first.")
    try:
        write_submission(load_submission(model), output)
    except OSError as error:
        raise Refused(
            f"{error.filename or output}: {error.strerror}. Mend that, and run this again."
        ) from None
    click.echo(f"Wrote {output}. Try it with: torsobench run {output} --split SPLIT")
