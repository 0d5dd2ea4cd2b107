"""Training and export of the ST-GCN."""

import json
from collections.abc import Sequence
from typing import IO

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from evaluator.errors import Refused
from evaluator.splits.split import LocatedSplit
from evaluator.tracks.action.models import INPUT
from evaluator.tracks.action.skeletons import FRAMES, POINTS, Clip
from reference_models.action.network import StGcn
from reference_models.export import export_module
from reference_models.plan import Plan
from reference_models.recipe import Identity, Recipe
from reference_models.training import Batch, Task

_OTHER_SIDE = {"r_": "l_", "l_": "r_"}
_MIRRORED = [POINTS.index(_OTHER_SIDE.get(name[:2], name[:2]) + name[2:]) for name in POINTS]
_TURN = 0.08
"""Radians."""


def _build(identity: Identity) -> StGcn:
    return StGcn(len(json.loads(identity["classes"])))


def _prepare(located: LocatedSplit, size: tuple[int, int] | None, _: IO[bytes]) -> Task[StGcn]:
    if size:
        raise Refused("The ST-GCN takes skeletons, which have no size. Remove --size.")
    clips, labels = located.split.labels["skeletons"], located.split.labels["classes"]
    identity = {"classes": json.dumps([known.name for known in located.split.classes])}

    def batch(rows: NDArray[np.int64], random: np.random.Generator) -> Batch:
        return np.stack([_augmented(clips[row], random) for row in rows]), labels[rows].astype(np.int64)

    return Task(lambda: _build(identity), len(clips), batch, _loss, identity)


def _augmented(clip: Clip, random: np.random.Generator) -> Clip:
    """Seen in a mirror, or by a camera that is not quite level."""
    if random.random() < 0.5:
        clip = clip[:, _MIRRORED] * np.array([-1, 1, 1], np.float32)
    turned = (clip[..., 0] + 1j * clip[..., 1]) * np.exp(1j * random.normal(0, _TURN))
    return np.stack([turned.real, turned.imag, clip[..., 2]], axis=2).astype(np.float32)


def _loss(module: StGcn, batch: Sequence[Tensor]) -> Tensor:
    clips, labels = batch
    return nn.functional.cross_entropy(module(clips).float(), labels)


def _export(module: StGcn, identity: Identity) -> onnx.ModelProto:
    settings = {"classes": json.loads(identity["classes"]), "output": "probabilities"}
    example = {INPUT: torch.zeros(1, FRAMES, len(POINTS), 3)}
    return export_module(nn.Sequential(module, nn.Softmax(dim=1)), example, ["probabilities"], settings)


RECIPE = Recipe(Plan(steps=250, batch_size=16, learning_rate=0.005), _prepare, _build, _export)
