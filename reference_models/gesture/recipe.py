"""Training and export of the kick and ready networks."""

from collections.abc import Sequence
from typing import IO

import onnx
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from evaluator.errors import Refused
from evaluator.sandbox.frame_protocol import FrameFormat
from evaluator.splits.split import LocatedSplit
from evaluator.tracks.gesture.labels import classes_of
from reference_models.export import export_module
from reference_models.gesture.examples import DISTANCE_RANGE, NEAREST, Examples
from reference_models.gesture.network import GestureNetwork
from reference_models.images import decode_images
from reference_models.plan import Plan
from reference_models.recipe import Identity, Recipe
from reference_models.training import Task

_PLAN = Plan(steps=400, batch_size=16, learning_rate=0.01)


def _recipe(task: str, patch: tuple[int, int], patch_distance: int | None) -> Recipe[GestureNetwork]:
    classes = classes_of(task)

    def build(_: Identity) -> GestureNetwork:
        return GestureNetwork(patch, len(classes))

    def prepare(
        located: LocatedSplit, size: tuple[int, int] | None, cache: IO[bytes]
    ) -> Task[GestureNetwork]:
        if size:
            raise Refused(f"The {task} network takes a patch of {patch[0]}x{patch[1]}. Remove --size.")
        wanted = FrameFormat(*patch, "bgr", patch=patch, patch_distance=patch_distance)
        patches, _ = decode_images(located, wanted, cache)
        split = located.split
        examples = Examples(patches, split.images.inputs["distance"], split.labels["classes"], classes)
        return Task(lambda: build({}), len(patches), examples.batch, _loss, {})

    def export(module: GestureNetwork, _: Identity) -> onnx.ModelProto:
        inputs = {"image": torch.zeros(1, patch[1], patch[0], 3), "distance": torch.zeros(1, 1)}
        settings = {
            "classes": classes,
            "output": "logits",
            "colour": "yuv",
            "scale": 255,
            "resize": "stretch",
            "patch": patch,
            "patch_distance": patch_distance,
            "inputs": {"distance": {"source": "distance", "offset": NEAREST, "scale": DISTANCE_RANGE}},
        }
        return export_module(module, inputs, ["logits"], settings)

    return Recipe(_PLAN, prepare, build, export)


def _loss(module: GestureNetwork, batch: Sequence[Tensor]) -> Tensor:
    images, distances, labels = batch
    return cross_entropy(module(images / 255, distances).float(), labels)


# At 5.6 m, the 256 lines of the kick patch cover 2.4 m in a NAO's camera: a referee with raised arms.
KICK = _recipe("kick", (256, 256), patch_distance=5600)
READY = _recipe("ready", (200, 256), patch_distance=None)
