"""How the segmenter is trained and exported."""

from collections.abc import Sequence
from typing import IO

import onnx
import torch
from torch import Tensor
from torch.nn import functional

from evaluator.errors import Refused
from evaluator.splits.split import LocatedSplit
from reference_models.export import export_module
from reference_models.plan import Plan
from reference_models.recipe import Identity, Recipe
from reference_models.segmentation.examples import load_examples
from reference_models.segmentation.module import OUTPUT_CLASSES, STRIDE, FieldSegmenter
from reference_models.training import Task

USUAL_SIZE = (256, 192)
_CLASS_WEIGHTS = (1.0, 2.0, 1.0)
"""Lines have few pixels, but half of the score."""


def _prepare(located: LocatedSplit, size: tuple[int, int] | None, cache: IO[bytes]) -> Task[FieldSegmenter]:
    width, height = size or USUAL_SIZE
    if width % STRIDE or height % STRIDE:
        raise Refused(f"--size {width}x{height}: the segmenter's sides are multiples of {STRIDE}.")
    examples = load_examples(located, (width, height), cache)
    return Task(FieldSegmenter, len(examples.images), examples.batch, _loss, {"size": f"{width}x{height}"})


def _loss(module: FieldSegmenter, batch: Sequence[Tensor]) -> Tensor:
    images, masks = batch
    logits = module(images.permute(0, 3, 1, 2) / 255).float().contiguous()
    return functional.cross_entropy(logits, masks.long(), logits.new_tensor(_CLASS_WEIGHTS))


def _export(module: FieldSegmenter, identity: Identity) -> onnx.ModelProto:
    width, height = map(int, identity["size"].split("x"))
    settings = {
        "classes": OUTPUT_CLASSES,
        "output": "logits",
        "colour": "rgb",
        "scale": 255,
        "resize": "stretch",
    }
    return export_module(module, {"image": torch.zeros(1, 3, height, width)}, ["logits"], settings)


RECIPE = Recipe(Plan(1000, 8, 0.02), _prepare, lambda identity: FieldSegmenter(), _export)
