"""Trains a detector into a folder, and reads one back from a checkpoint."""

import json
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from evaluator.budget.darknet_cfg import parse_cfg
from evaluator.splits.split import LocatedSplit
from reference_models.checkpoints import read_checkpoint
from reference_models.plan import CHECKPOINT_FILE, SUBMISSION_FILE, Plan, training_folder
from reference_models.submission_file import write_submission
from reference_models.training import Task, Trained, train
from reference_models.yolo.detector import Detector, write_folder
from reference_models.yolo.examples import load_examples
from reference_models.yolo.loss import detection_loss
from reference_models.yolo.module import DarknetModule
from reference_models.yolo.starting_points import StartingPoint
from reference_models.yolo.submission import as_submission


def train_detector(
    start: StartingPoint, located: LocatedSplit, plan: Plan, folder: Path, device: str
) -> Trained:
    """Leaves a darknet folder with the checkpoint and the ONNX submission in it."""

    def build() -> DarknetModule:
        module = DarknetModule(start.network)
        if start.weights:
            module.load_darknet_weights(start.weights)
        return module

    with training_folder(folder) as cache:
        examples = load_examples(located, start.network, start.classes, cache)
        identity = {"network": start.cfg, "classes": json.dumps(start.classes), "split": examples.digest()}
        task = Task(build, len(examples.images), examples.batch, _loss, identity)
        module, trained = train(task, plan, device=device, checkpoint=folder / CHECKPOINT_FILE)
    detector = Detector(start.cfg, start.network, start.classes, module.darknet_weights())
    write_folder(detector, folder)
    write_submission(as_submission(detector), folder / SUBMISSION_FILE)
    return trained


def detector_from_checkpoint(path: Path) -> Detector:
    """The training need not have ended."""
    saved = read_checkpoint(path)
    cfg = saved.settings["network"]
    module = DarknetModule(parse_cfg(cfg, str(path)))
    module.load_state_dict(saved.model)
    return Detector(
        cfg, module.network, tuple(json.loads(saved.settings["classes"])), module.darknet_weights()
    )


def _loss(module: DarknetModule, batch: Sequence[Tensor]) -> Tensor:
    images, labels = batch
    kind = images.device.type
    precision = torch.get_autocast_dtype(kind) if torch.is_autocast_enabled(kind) else torch.float32
    return detection_loss(module.network, module(images.permute(0, 3, 1, 2).to(precision).div_(255)), labels)
