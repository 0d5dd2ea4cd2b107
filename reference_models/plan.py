"""How long, how fast and where to train. Apart from the loop, so that it can be named without PyTorch."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from evaluator.errors import Refused

CHECKPOINT_FILE, SUBMISSION_FILE = "checkpoint.pt", "model.onnx"


@dataclass(frozen=True)
class Plan:
    steps: int
    batch_size: int
    learning_rate: float
    """At its peak."""
    seed: int = 0


def training_folder(folder: Path) -> IO[bytes]:
    """Makes sure that nothing is overwritten, and opens a scratch file for decoded images."""
    checkpoint = folder / CHECKPOINT_FILE
    folder.mkdir(parents=True, exist_ok=True)
    if not checkpoint.exists() and any(path.stem != checkpoint.stem for path in folder.iterdir()):
        raise Refused(f"{folder} holds files, but no training to resume. Choose an empty or a new folder.")
    # Not in the system's temporary folder, which may be memory: YOLOv4's images take a megabyte each.
    return tempfile.TemporaryFile(dir=folder)
