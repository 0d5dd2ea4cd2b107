"""The project's own image, in which ONNX uploads are counted and run."""

import hashlib
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import AbstractContextManager
from importlib.metadata import version
from pathlib import Path

from evaluator.sandbox.containers import start_container
from evaluator.sandbox.engine import Engine
from evaluator.sandbox.failures import SandboxFault, SandboxUnavailable
from evaluator.sandbox.processes import Launch, Process
from evaluator.sandbox.workspaces import open_to_all

PACKAGES = ("msgspec", "numpy", "onnx", "onnxruntime")
DEFAULT_BASE = f"python:{sys.version_info.major}.{sys.version_info.minor}-slim"
_DOCKERFILE = Path(__file__).with_name("runner.Dockerfile")
_EVALUATOR = Path(__file__).parents[1]


def requirements() -> str:
    """The versions installed here: the probe network is timed with them, and models must get the same."""
    return "\n".join(f"{package}=={version(package)}" for package in PACKAGES)


def runner_tag() -> str:
    """It changes with the content, so an upgrade never goes on with an old image."""
    digest = hashlib.sha256(_DOCKERFILE.read_bytes() + requirements().encode())
    return f"torsobench-runner:{digest.hexdigest()[:12]}"


def build_runner_image(engine: Engine, base: str = DEFAULT_BASE, wheels: Path | None = None) -> str:
    """Returns the tag. With a folder of `wheels` it needs no network. Progress goes to standard error."""
    engine.connect()
    with tempfile.TemporaryDirectory() as name:
        context = Path(name)
        shutil.copy(_DOCKERFILE, context / "Dockerfile")
        (context / "requirements.txt").write_text(requirements())
        (context / "wheels").mkdir()
        for wheel in wheels.glob("*.whl") if wheels else ():
            shutil.copy(wheel, context / "wheels")
        offline = ["--network=none", "--build-arg=PIP_OPTIONS=--no-index"] if wheels else []
        options = ["--force-rm", f"--tag={runner_tag()}", f"--build-arg=BASE={base}", *offline]
        if subprocess.run([*engine.command, "build", *options, name], stdout=2, check=False).returncode:
            raise SandboxFault(_why_not_built(wheels))
    return runner_tag()


def _why_not_built(wheels: Path | None) -> str:
    said = (
        "The runner image could not be built. The engine's output above says why. "
        f"Its base needs pip and the Python of {DEFAULT_BASE}."
    )
    if not wheels:
        return said
    download = ["pip", "download", "--only-binary=:all:", f"--dest={wheels}", *requirements().split()]
    return f"{said} With that Python, this fetches the wheels:\n{shlex.join(download)}"


def find_runner_image(engine: Engine) -> str:
    image = engine.image_id(runner_tag())
    if image is None:
        raise SandboxUnavailable("The runner image is not built. Run `torsobench admin build-runner`.")
    return image


def start_in_runner(
    engine: Engine, image: str, workspace: Path, module: str, files: Sequence[Path], launch: Launch
) -> AbstractContextManager[Process]:
    """Runs one of our modules on files of the workspace, which is the one place that the engine can see."""
    code = workspace / "code"
    if not code.exists():
        shutil.copytree(
            _EVALUATOR, code / "evaluator", ignore=shutil.ignore_patterns("__pycache__", "tracks")
        )
        open_to_all(code)
    mounts = {f"/files/{file.name}": file for file in files}
    command = [image, "python3", "-P", "-m", module, *mounts]
    return start_container(engine, workspace, command, launch, {**mounts, "/opt/code": code})
