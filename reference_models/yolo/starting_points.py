"""What a training starts from: a built-in definition, a team's .cfg, or a detector to go on training."""

from pathlib import Path
from typing import NamedTuple

from evaluator.budget.darknet_cfg import parse_cfg, read_darknet_text
from evaluator.budget.darknet_layers import Network
from evaluator.errors import Refused
from evaluator.splits.split import LocatedSplit
from evaluator.text import did_you_mean
from reference_models.plan import Plan
from reference_models.yolo.architectures import ARCHITECTURES, SIZE_STEP, Size
from reference_models.yolo.detector import ConvolutionWeights, check_heads, read_folder

_FROM_SCRATCH = ARCHITECTURES["yolov4-tiny"].plan
_FINE_TUNING = Plan(steps=5_000, batch_size=16, learning_rate=0.001)


class StartingPoint(NamedTuple):
    cfg: str
    network: Network
    classes: tuple[str, ...]
    weights: dict[int, ConvolutionWeights] | None
    plan: Plan
    """What suits it, unless the user says otherwise."""


def starting_point(model: str, located: LocatedSplit, size: Size | None) -> StartingPoint:
    classes = tuple(known.name for known in located.split.classes)
    if architecture := ARCHITECTURES.get(model.casefold()):
        if size and any(side % SIZE_STEP for side in size):
            raise Refused(f"--size: both sides must be multiples of {SIZE_STEP}, as in 320x256.")
        cfg = architecture.write_cfg(len(classes), size or architecture.size)
        return StartingPoint(cfg, parse_cfg(cfg, model), classes, None, architecture.plan)
    path = Path(model)
    if not path.exists():
        raise Refused(
            f"{model} is no file or folder, and none of {', '.join(ARCHITECTURES)}."
            f"{did_you_mean(model, ARCHITECTURES)}"
        )
    if size:
        raise Refused("--size is for the built-in networks. Set `width` and `height` in your .cfg.")
    if path.is_dir():
        detector = read_folder(path)
        return StartingPoint(detector.cfg, detector.network, detector.classes, detector.weights, _FINE_TUNING)
    cfg = read_darknet_text(path)
    network = parse_cfg(cfg, model)
    check_heads(network, model, len(classes), str(located.labels_file))
    return StartingPoint(cfg, network, classes, None, _FROM_SCRATCH)
