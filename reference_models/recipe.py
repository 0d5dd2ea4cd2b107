"""What a reference model supplies, so that `torsobench baseline` can train and export it."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Generic

import onnx

from evaluator.splits.split import LocatedSplit
from evaluator.splits.storage import pack
from reference_models.checkpoints import read_checkpoint
from reference_models.networks import NAME_KEY, NETWORKS, ReferenceNetwork
from reference_models.plan import CHECKPOINT_FILE, SUBMISSION_FILE, Plan, training_folder
from reference_models.training import Model, Task, Trained, train

Identity = Mapping[str, str]


@dataclass(frozen=True)
class Recipe(Generic[Model]):
    plan: Plan
    prepare: Callable[[LocatedSplit, tuple[int, int] | None, IO[bytes]], Task[Model]]
    """From the split, `--size` and a scratch file. The task's identity is all that the next two get."""
    build: Callable[[Identity], Model]
    export: Callable[[Model, Identity], onnx.ModelProto]


def train_network(
    name: str, located: LocatedSplit, size: tuple[int, int] | None, plan: Plan, folder: Path, device: str
) -> Trained:
    """Leaves the checkpoint and the ONNX submission in the folder."""
    recipe = NETWORKS[name].recipe
    with training_folder(folder) as cache:
        task = recipe.prepare(located, size, cache)
        identity = {NAME_KEY: name, "split": hashlib.sha256(pack(located.split)).hexdigest(), **task.identity}
        task = replace(task, identity=identity)
        module, trained = train(task, plan, device=device, checkpoint=folder / CHECKPOINT_FILE)
    (folder / SUBMISSION_FILE).write_bytes(_named(recipe.export(module, identity), name).SerializeToString())
    return trained


def export_checkpoint(path: Path) -> tuple[ReferenceNetwork, onnx.ModelProto] | None:
    """The training need not have ended. None for a detector's."""
    saved = read_checkpoint(path)
    name = saved.settings.get(NAME_KEY)
    if name not in NETWORKS:
        return None
    recipe = NETWORKS[name].recipe
    module = recipe.build(saved.settings)
    module.load_state_dict(saved.model)
    return NETWORKS[name], _named(recipe.export(module.eval(), saved.settings), name)


def _named(graph: onnx.ModelProto, name: str) -> onnx.ModelProto:
    graph.metadata_props.add(key=NAME_KEY, value=name)
    return graph
