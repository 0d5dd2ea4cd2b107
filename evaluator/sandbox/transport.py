"""The share of a frame's time that is the channel's and not the model's."""

import statistics
from pathlib import Path

from evaluator.sandbox.conversation import Start, converse
from evaluator.sandbox.failures import ModelFailed, SandboxFault
from evaluator.sandbox.model_side import Frame, Frames, Placement
from evaluator.sandbox.processes import Launch

IDLE_MODEL = "evaluator.sandbox.idle_model"


class NoRecorder:
    def add(self, row: int, answer: bytes, placement: Placement) -> None:
        pass

    def write(self, path: Path) -> None:
        pass


def transport_seconds(start_idle_model: Start, workspace: Path, launch: Launch) -> float:
    """Pixels are in place before the clock starts, so their number does not matter."""
    frames = Frames(
        track="",
        classes=(),
        inputs=(),
        rows=range(500),
        load=lambda row: Frame(None, {}),
        new_recorder=NoRecorder,
    )
    try:
        return statistics.median(converse(start_idle_model, workspace, launch, frames, camera=None).seconds)
    except ModelFailed as failure:
        raise SandboxFault(f"Our own idle model failed: {failure} {failure.detail}\n{failure.log}") from None
