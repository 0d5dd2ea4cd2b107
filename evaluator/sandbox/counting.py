"""FLOPs of an upload: counted for ONNX, declared by a container. The files are only ever parsed elsewhere."""

import shutil
import tarfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from evaluator.byte_sizes import GIGABYTE
from evaluator.sandbox.bounded_tar import walk
from evaluator.sandbox.containers import created
from evaluator.sandbox.engine import Engine
from evaluator.sandbox.failures import ModelFailed, SandboxFault
from evaluator.sandbox.limits import RunLimits
from evaluator.sandbox.processes import Launch, Process
from evaluator.sandbox.workspaces import usable_cores
from evaluator.text import quoted

StartModule = Callable[[str, Sequence[Path], Launch], AbstractContextManager[Process]]

MOST_NETWORKS = 32
NETWORK_BYTES = 2 * GIGABYTE
_COUNT_SECONDS = 300


class Count(msgspec.Struct, frozen=True):
    flops: int | None = None
    parameters: int | None = None
    error: str | None = None


class Declared(NamedTuple):
    cost: Count
    notice: str = ""


def count_files(start: StartModule, files: Sequence[Path]) -> list[Count]:
    if not files:
        return []
    launch = Launch(RunLimits(), usable_cores()[:1])
    with start("evaluator.budget", files, launch) as process:
        try:
            if process.wait(_COUNT_SECONDS) is None:
                raise ModelFailed("total_time")
            lines = [line for line in process.log.splitlines() if line.startswith('{"')]
            with suppress(msgspec.DecodeError):
                if len(lines) == len(files):
                    return [msgspec.json.decode(line, type=Count) for line in lines]
            failure = process.why_ended()
            if failure.category == "crashed" and "Traceback" in process.log:
                raise SandboxFault(f"Counting FLOPs failed:\n{process.log[-4000:]}")
            raise failure
        except ModelFailed as failure:
            return [Count(error=f"its graph could not be read. {failure} Export it again.")] * len(files)


def copy_networks(engine: Engine, image: str, workspace: Path) -> dict[str, Path]:
    """The ONNX files under the image's /models, by their path there. They get names of our own."""
    networks: dict[str, Path] = {}
    room = NETWORK_BYTES
    with (
        created(engine, workspace, ["--pull=never", "--network=none", image]) as container,
        engine.stream("cp", f"{container}:/models", "-") as client,
        suppress(tarfile.ReadError),  # Without that folder the stream is empty.
        tarfile.open(fileobj=client.stdout, mode="r|") as archive,
    ):
        for member in walk(archive):
            fits = len(networks) < MOST_NETWORKS and member.size <= room
            if fits and member.isfile() and member.name.lower().endswith(".onnx"):
                room -= member.size
                path = workspace / f"network-{len(networks)}"
                source = archive.extractfile(member)
                assert source
                with path.open("wb") as file:
                    shutil.copyfileobj(source, file)
                path.chmod(0o644)
                networks[member.name.removeprefix("models/")] = path
    return networks


def declared_cost(networks: Mapping[str, Count], calls: Mapping[str, int], frames: int) -> Declared:
    """A declaration that cannot be counted shows nothing and fails nothing: honesty must cost no more."""
    flops = parameters = 0
    for name, times in calls.items():
        count = networks.get(
            name.removeprefix("/models/"), Count(error="there is no such file under /models.")
        )
        if count.flops is None:
            return Declared(Count(), f"No FLOPs are shown, because of {quoted(name)}: {count.error}")
        flops += count.flops * times
        parameters += count.parameters or 0
    return Declared(Count(round(flops / frames), parameters))
