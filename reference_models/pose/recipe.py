"""How Lightweight OpenPose is trained and exported."""

from typing import IO

import onnx
import torch

from evaluator.errors import Refused
from evaluator.sandbox.frame_protocol import FrameFormat
from evaluator.skeletons import FIELD_LIMBS, NAO_KEYPOINTS
from evaluator.splits.split import LocatedSplit
from reference_models.export import export_module
from reference_models.images import decode_images
from reference_models.plan import Plan
from reference_models.pose.examples import Examples, labels_to_learn
from reference_models.pose.loss import pose_loss
from reference_models.pose.network import STRIDE, LastStage, OpenPose
from reference_models.recipe import Identity, Recipe
from reference_models.training import Task


def _recipe(width: float, usual_size: tuple[int, int], plan: Plan) -> Recipe[OpenPose]:
    def prepare(located: LocatedSplit, size: tuple[int, int] | None, cache: IO[bytes]) -> Task[OpenPose]:
        across, down = size or usual_size
        if across % STRIDE or down % STRIDE:
            raise Refused(f"--size {across}x{down}: OpenPose needs multiples of {STRIDE}.")
        labels, names = labels_to_learn(located)
        images, placements = decode_images(located, FrameFormat(across, down, "rgb", "letterbox"), cache)
        examples = Examples.of(located, labels, images, placements)
        identity = {
            "width": str(width),
            "size": f"{across}x{down}",
            "class": located.split.classes[0].name,
            "keypoints": "\n".join(names),
        }
        return Task(lambda: _build(identity), len(images), examples.batch, pose_loss, identity)

    return Recipe(plan, prepare, _build, _export)


def _build(identity: Identity) -> OpenPose:
    return OpenPose(len(NAO_KEYPOINTS), len(FIELD_LIMBS), float(identity["width"]))


def _export(network: OpenPose, identity: Identity) -> onnx.ModelProto:
    across, down = map(int, identity["size"].split("x"))
    settings = {
        "classes": [identity["class"]],
        "keypoints": identity["keypoints"].split("\n"),
        "output": "heatmaps",
        "colour": "rgb",
        "scale": 1,
        "resize": "letterbox",
    }
    example = {"image": torch.zeros(1, 3, down, across)}
    return export_module(LastStage(network), example, ["heatmaps", "fields"], settings)


FULL = _recipe(1, (368, 272), Plan(steps=20_000, batch_size=32, learning_rate=0.003))
SMALL = _recipe(0.375, (128, 96), Plan(steps=1500, batch_size=16, learning_rate=0.01))
