"""One program in one container, with every guard up."""

import json
import re
import signal
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from evaluator.sandbox import mends
from evaluator.sandbox.engine import OWNER_LABEL, Engine
from evaluator.sandbox.failures import ModelFailed, SandboxFault
from evaluator.sandbox.frame_protocol import FOLDER_VARIABLE
from evaluator.sandbox.limits import RunLimits
from evaluator.sandbox.processes import Launch, Process
from evaluator.text import printable

CHANNEL_FOLDER = "/torsobench"
NOBODY = 65534

_KILLED = 128 + signal.SIGKILL
_IMAGE_AT_FAULT = re.compile(
    r"exec:|process( caused)?: exec |exec format|executable file|chdir to cwd|not a directory"
)


class Container(Process):
    def __init__(self, engine: Engine, container: str, limits: RunLimits) -> None:
        super().__init__([*engine.command, "start", "--attach", container], limits)
        self._engine, self._id = engine, container

    def cpu_seconds(self) -> float:
        return self._engine.cpu_seconds(self._id)

    def why_ended(self) -> ModelFailed:
        state = json.loads(self._engine.call("inspect", "--format", "{{json .State}}", self._id))
        error = state["Error"]
        if _IMAGE_AT_FAULT.search(error):
            cause = printable(error.rpartition("container process: ")[2].removesuffix(": unknown"), 500)
            detail = f"The image's command could not start: {cause}. {mends.for_last_words(error)}"
            return ModelFailed("crashed", detail.strip())
        if error or state["Status"] not in ("exited", "stopped"):
            raise SandboxFault(f"The engine lost hold of a container ({state['Status']}). {error}")
        if state["OOMKilled"] or state["ExitCode"] == _KILLED:
            return ModelFailed("memory", f"The limit is {self._limits.memory_mb} MB, with the files in /tmp.")
        return super().why_ended()


def guards(launch: Launch) -> list[str]:
    limits = launch.limits
    return [
        "--pull=never",
        "--network=none",
        "--read-only",
        f"--tmpfs=/tmp:rw,noexec,nosuid,size={limits.disk_mb}m,mode=1777",
        f"--shm-size={limits.disk_mb}m",
        f"--user={NOBODY}:{NOBODY}",
        "--cap-drop=ALL",
        "--security-opt=no-new-privileges",
        f"--memory={limits.memory_mb}m",
        f"--memory-swap={limits.memory_mb}m",
        f"--pids-limit={limits.processes}",
        f"--cpuset-cpus={','.join(map(str, launch.cores))}",
        "--log-driver=none",
        "--ulimit=nofile=1024:1024",
        "--ulimit=nproc=4096:4096",
        "--ulimit=core=0:0",
    ]


@contextmanager
def created(engine: Engine, workspace: Path, arguments: Sequence[str]) -> Iterator[str]:
    """Without `--rm`, which would hide why it ended. Ending the client would leave it running."""
    container = engine.call("create", f"--label={OWNER_LABEL}={workspace}", *arguments)
    try:
        yield container
    finally:
        engine.call("rm", "--force", "--volumes", container)


@contextmanager
def start_container(
    engine: Engine,
    workspace: Path,
    image_and_command: Sequence[str],
    launch: Launch,
    mounts: Mapping[str, Path],
) -> Iterator[Process]:
    environment = {**launch.environment, "HOME": "/tmp", FOLDER_VARIABLE: CHANNEL_FOLDER}
    if launch.channel:
        mounts = {**mounts, CHANNEL_FOLDER: launch.channel}
    arguments = [
        *guards(launch),
        *(f"--env={name}={value}" for name, value in environment.items()),
        *(f'--mount=type=bind,"source={path}",target={place},readonly' for place, path in mounts.items()),
        *image_and_command,
    ]
    with created(engine, workspace, arguments) as container:
        process = Container(engine, container, launch.limits)
        try:
            yield process
        finally:
            process.stop()
