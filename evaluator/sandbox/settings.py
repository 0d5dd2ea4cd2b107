"""What an operator can set about running models."""

import os
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from evaluator.sandbox.failures import SandboxUnavailable
from evaluator.sandbox.limits import RunLimits
from evaluator.sandbox.workspaces import prepare_folder, usable_cores


def engine_command() -> str:
    return os.environ.get("TORSOBENCH_DOCKER") or "docker"


@dataclass(frozen=True, kw_only=True)
class Settings:
    folder: Path
    """Shared by the machine's workers. The engine must see it under the same path."""
    command: str = field(default_factory=engine_command)
    cores: tuple[int, ...] | None = None
    """Those on which models run. By default, all but the first."""
    limits: RunLimits = field(default_factory=RunLimits)

    @classmethod
    def from_environment(cls) -> Self:
        default = Path(tempfile.gettempdir()) / f"torsobench-sandbox-{os.getuid()}"
        folder = prepare_folder(Path(os.environ.get("TORSOBENCH_SANDBOX") or default))
        listed = os.environ.get("TORSOBENCH_MODEL_CORES", "").replace(",", " ").split()
        usable = [str(core) for core in usable_cores()]
        if not set(listed) <= set(usable):
            raise SandboxUnavailable(
                f"TORSOBENCH_MODEL_CORES must list some of the cores {','.join(usable)}."
            )
        return cls(folder=folder, cores=tuple(sorted(set(map(int, listed)))) or None)
