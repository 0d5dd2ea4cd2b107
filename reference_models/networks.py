"""The reference models beside the detectors, by name. This module can be imported without PyTorch."""

from __future__ import annotations

import importlib
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import onnx

from evaluator.errors import Refused
from reference_models.plan import CHECKPOINT_FILE, SUBMISSION_FILE
from reference_models.pytorch import require_pytorch

if TYPE_CHECKING:
    from reference_models.recipe import Recipe

NAME_KEY = "reference model"
"""Under this key, a checkpoint's settings and a graph's metadata say which of these it is."""


class ReferenceNetwork(NamedTuple):
    track: str
    recipe_at: str
    """A module and a name in it."""
    task: str | None = None

    @property
    def recipe(self) -> Recipe[Any]:
        module, _, name = self.recipe_at.partition(":")
        recipe: Recipe[Any] = getattr(importlib.import_module(module), name)
        return recipe


NETWORKS = {
    "kick": ReferenceNetwork("gesture", "reference_models.gesture.recipe:KICK", "kick"),
    "openpose": ReferenceNetwork("pose", "reference_models.pose.recipe:FULL"),
    "openpose-small": ReferenceNetwork("pose", "reference_models.pose.recipe:SMALL"),
    "ready": ReferenceNetwork("gesture", "reference_models.gesture.recipe:READY", "ready"),
    "segmenter": ReferenceNetwork("segmentation", "reference_models.segmentation.recipe:RECIPE"),
    "st-gcn": ReferenceNetwork("action", "reference_models.action.recipe:RECIPE"),
}


def load_trained(model: str) -> tuple[ReferenceNetwork, onnx.ModelProto] | None:
    """From the folder of a training, or from its checkpoint. None for anything else, such as a detector."""
    path = Path(model)
    if path.is_dir() and (path / SUBMISSION_FILE).is_file():
        return _from_graph(path / SUBMISSION_FILE)
    if path.is_dir() and (path / CHECKPOINT_FILE).is_file():
        path /= CHECKPOINT_FILE
    if path.is_file() and path.suffix.lower() == ".pt":
        require_pytorch("Reading a checkpoint")
        from reference_models.recipe import export_checkpoint

        return export_checkpoint(path)
    if model.casefold() in NETWORKS and not path.exists():
        raise Refused(f"torsobench has no weights for {model}: `torsobench baseline train` makes them.")
    return None


def _from_graph(path: Path) -> tuple[ReferenceNetwork, onnx.ModelProto] | None:
    from evaluator.budget.onnx_graph import parse_model

    graph = parse_model(path.read_bytes())
    name = next((entry.value for entry in graph.metadata_props if entry.key == NAME_KEY), None)
    return (NETWORKS[name], onnx.load(path)) if name in NETWORKS else None
