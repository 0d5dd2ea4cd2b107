"""The way in: from an uploaded file to a model that can be run.

sandbox = Sandbox.proven(Settings.from_environment())
with sandbox.prepare(path, "detector.zip") as model:
    log = model.practice(track.models.practice_frames(split), profile)
    result = model.run(track.models.frames(split, files), profile, output, key=secret, onnx_only=False)
"""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

from evaluator.checkpoints import HOW_TO_EXPORT
from evaluator.errors import Refused
from evaluator.sandbox import limit_probe
from evaluator.sandbox.containers import start_container
from evaluator.sandbox.conversation import Start
from evaluator.sandbox.counting import Count, StartModule, copy_networks, count_files
from evaluator.sandbox.engine import OWNER_LABEL, Engine
from evaluator.sandbox.failures import SandboxFault, SandboxUnavailable
from evaluator.sandbox.image_archive import check_image
from evaluator.sandbox.kinds import kind_of
from evaluator.sandbox.model import Model
from evaluator.sandbox.processes import Launch, start_locally
from evaluator.sandbox.runner_image import find_runner_image, start_in_runner
from evaluator.sandbox.settings import Settings
from evaluator.sandbox.transport import IDLE_MODEL
from evaluator.sandbox.workspaces import is_abandoned, new_workspace, remove_abandoned, usable_cores
from evaluator.text import printable

ONNX_RUNNER = "evaluator.sandbox.onnx_runner"
_PROBE_SECONDS = 120


@dataclass(frozen=True)
class Sandbox:
    settings: Settings
    engine: Engine
    runner_image: str | None
    """None at home, where our own code reads the user's own ONNX files in a plain subprocess."""

    @classmethod
    def proven(cls, settings: Settings) -> Self:
        """For other people's models. Raises SandboxUnavailable unless every limit is seen to hold."""
        engine = Engine(settings.command)
        engine.connect()
        try:
            sandbox = cls(settings, engine, find_runner_image(engine))
            sandbox._remove_leftovers()
            sandbox._prove_limits()
        except SandboxFault as fault:
            raise SandboxUnavailable(str(fault)) from None
        return sandbox

    @classmethod
    def at_home(cls, settings: Settings) -> Self:
        """For the user's own models only. It needs an engine just for images."""
        return cls(settings, Engine(settings.command), None)

    @contextmanager
    def prepare(self, path: Path, name: str) -> Iterator[Model]:
        """Raises Refused, with a message that the team may see, for a file that cannot be run."""
        if (path / "Dockerfile").is_file() and not any(path.rglob("*.onnx")):
            raise Refused(
                f"{name}: this is an image's source. Give what `docker save` writes once it is built."
            )
        kind = "onnx" if path.is_dir() and not self.runner_image else kind_of(path)
        if kind == "predictions":
            raise Refused(
                f"{name}: this is no model that we can run. Send an ONNX file, a zip with one, or what "
                f"`docker save` writes, plain or gzipped. {HOW_TO_EXPORT}"
            )
        remove_abandoned(self.settings.folder)
        uses_engine = bool(self.runner_image) or kind == "container"
        if uses_engine:
            self.engine.connect()
            self._remove_leftovers()
        with new_workspace(self.settings.folder) as workspace:
            try:
                yield (self._onnx if kind == "onnx" else self._container)(path, name, workspace)
            finally:
                if uses_engine:
                    # If the engine is gone, the next run finds these as leftovers.
                    with suppress(SandboxFault):
                        self.engine.remove_owned(lambda owner: owner == workspace)

    def _onnx(self, path: Path, name: str, workspace: Path) -> Model:
        if self.runner_image:
            path = shutil.copyfile(path, workspace / "model")
            path.chmod(0o644)
        start_module = self._starter(workspace)
        [count] = count_files(start_module, [path.resolve()])
        if count.error is not None:
            cause = printable(count.error, 2000).removeprefix(path.name).lstrip(":, ")
            raise Refused(f"{name}: {cause}")
        return self._model(workspace, partial(start_module, ONNX_RUNNER, [path.resolve()]), count, {})

    def _container(self, path: Path, name: str, workspace: Path) -> Model:
        checked = check_image(path, name, self.engine.connect())
        # The label gives the image an id of its own, so removing it can take nobody else's.
        image = self.engine.load(partial(checked.write, {OWNER_LABEL: str(workspace)}), name)
        files = copy_networks(self.engine, image, workspace)
        networks = dict(zip(files, count_files(self._starter(workspace), [*files.values()]), strict=True))
        start = partial(start_container, self.engine, workspace, [image], mounts={})
        return self._model(workspace, start, None, networks)

    def _model(
        self, workspace: Path, start: Start, counted: Count | None, networks: dict[str, Count]
    ) -> Model:
        return Model(
            settings=self.settings,
            workspace=workspace,
            start=start,
            start_idle_model=partial(self._starter(workspace), IDLE_MODEL, []),
            counted=counted,
            networks=networks,
        )

    def _starter(self, workspace: Path) -> StartModule:
        if self.runner_image is None:
            return start_locally
        return partial(start_in_runner, self.engine, self.runner_image, workspace)

    def _remove_leftovers(self) -> None:
        self.engine.remove_owned(partial(is_abandoned, self.settings.folder))

    def _prove_limits(self) -> None:
        launch = Launch(limit_probe.LIMITS, usable_cores()[:1])
        with (
            new_workspace(self.settings.folder) as workspace,
            self._starter(workspace)(limit_probe.__name__, [], launch) as process,
        ):
            process.wait(_PROBE_SECONDS)
            report = [line for line in process.log.splitlines() if line.startswith('{"broken"')]
            if not report:
                raise SandboxUnavailable(
                    f"The probe container did not run. The engine must see {self.settings.folder} "
                    f"under that same path. It said: {process.log[-1000:]}"
                )
        if broken := json.loads(report[0])["broken"]:
            raise SandboxUnavailable(
                f"The engine does not enforce the limits on {', '.join(broken)}, so no models are run. "
                "Use Docker or podman as root, with control groups."
            )
