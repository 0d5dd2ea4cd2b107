"""A training's state on disk."""

from pathlib import Path
from typing import Any, NamedTuple

import torch

from evaluator.errors import Refused
from evaluator.whole_file import whole_file


class Checkpoint(NamedTuple):
    settings: dict[str, str]
    losses: list[float]
    model: dict[str, Any]
    optimizer: list[dict[str, Any]]


def write_checkpoint(path: Path, checkpoint: Checkpoint) -> None:
    with whole_file(path) as file:
        torch.save(checkpoint._asdict(), file)


def read_checkpoint(path: Path) -> Checkpoint:
    try:
        return Checkpoint(**torch.load(path, map_location="cpu", weights_only=True))
    except Exception as error:  # PyTorch's unpickler raises whatever a foreign file happens to trip.
        raise Refused(
            f"{path} is not a checkpoint that `torsobench baseline train` wrote, or it is damaged. "
            "Export a model from another tool to ONNX."
        ) from error
