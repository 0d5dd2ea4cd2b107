"""From what a user calls a trained detector to its ONNX submission."""

from pathlib import Path

import onnx

from evaluator.errors import Refused
from reference_models.pytorch import require_pytorch
from reference_models.shipped import small_detector_path
from reference_models.yolo.architectures import ARCHITECTURES
from reference_models.yolo.detector import CFG_FILE, NAMES_FILE, WEIGHTS_FILE, read_folder
from reference_models.yolo.submission import as_submission

SHIPPED = "small"


def load_submission(model: str) -> onnx.ModelProto:
    path = Path(model)
    if model == SHIPPED:
        if path.exists():
            raise Refused(
                f"`{SHIPPED}` names both the shipped detector and something in this folder. "
                f"Write ./{SHIPPED} for your own, or run this from another folder."
            )
        return onnx.load(small_detector_path())
    if path.is_dir():
        return as_submission(read_folder(path))
    if path.is_file() and path.suffix.lower() == ".pt":
        require_pytorch("Reading a checkpoint")
        from reference_models.yolo.trainer import detector_from_checkpoint

        return as_submission(detector_from_checkpoint(path))
    if model.casefold() in ARCHITECTURES:
        cause = f"torsobench has no weights for {model}: `torsobench baseline train` makes them."
    else:
        cause = f"{model} {'is no darknet folder or checkpoint' if path.exists() else 'does not exist'}."
    raise Refused(
        f"{cause} Give `{SHIPPED}`, a checkpoint.pt, or a folder with "
        f"{CFG_FILE}, {WEIGHTS_FILE} and {NAMES_FILE}."
    )


def title_of(model: str) -> str:
    """A name for tables and boards."""
    path = Path(model).resolve()
    return "Small detector" if model == SHIPPED else (path if path.is_dir() else path.parent).name
