"""How a run can go wrong, and whose fault that is."""

from typing import Literal

Category = Literal[
    "memory",
    "processes",
    "disk",
    "output_size",
    "malformed_output",
    "startup_time",
    "frame_time",
    "total_time",
    "crashed",
    "gave_up",
]

TIME_LIMITS: tuple[Category, ...] = ("startup_time", "frame_time", "total_time")
"""A busy machine can cause these too."""

MESSAGES: dict[Category, str] = {
    "memory": "The model used more memory than it may.",
    "processes": "The model started more processes or threads than it may.",
    "disk": "The model wrote outside /tmp, or more than fits there.",
    "output_size": "The model's answer or its log was larger than it may be.",
    "malformed_output": "The model's answer did not follow the frame protocol.",
    "startup_time": "The model took too long to start.",
    "frame_time": "The model took too long over a single frame.",
    "total_time": "The model took too long over all the frames together.",
    "crashed": "The model ended before it had answered every frame.",
    "gave_up": "The model reported an error.",
}


class ModelFailed(Exception):
    """The model's own fault. Its text is the category's fixed message, which is safe to show after any run.

    The model controls `detail` and `log`, so they are empty after a run on hidden frames.
    """

    def __init__(self, category: Category, detail: str = "", log: str = "") -> None:
        super().__init__(category, detail, log)
        self.category, self.detail, self.log = category, detail, log

    def __str__(self) -> str:
        return MESSAGES[self.category]


class SandboxFault(Exception):
    """Our fault, never the team's: try again. The text is for the organizer."""


class SandboxUnavailable(SandboxFault):
    """This machine cannot run models until its operator has mended what the text says."""
