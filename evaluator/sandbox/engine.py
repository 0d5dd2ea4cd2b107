"""The container engine, driven through the `docker` command."""

import json
import re
import shlex
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from evaluator.errors import Refused
from evaluator.sandbox.failures import SandboxFault, SandboxUnavailable
from evaluator.text import printable

OWNER_LABEL = "torsobench.workspace"
"""On every container and uploaded image: the folder of the run that made it."""

_COMMAND_SECONDS = 120
_LOAD_SECONDS = 1800


class Engine:
    def __init__(self, command: str) -> None:
        self.command = shlex.split(command)

    def call(self, *arguments: str) -> str:
        try:
            done = subprocess.run(
                [*self.command, *arguments],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=_COMMAND_SECONDS,
                check=False,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise SandboxFault(f"`{self.command[0]} {arguments[0]}` failed: {error}") from error
        if done.returncode:
            raise SandboxFault(f"`{self.command[0]} {arguments[0]}` failed: {done.stderr.strip()}")
        return done.stdout.strip()

    @contextmanager
    def stream(self, *arguments: str) -> Iterator[subprocess.Popen[bytes]]:
        pipe = subprocess.PIPE
        with subprocess.Popen(
            [*self.command, *arguments], stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
        ) as client:
            try:
                yield client
            finally:
                client.kill()

    def connect(self) -> str:
        """Raises SandboxUnavailable unless the engine answers. Returns its architecture, such as amd64."""
        try:
            version = json.loads(self.call("version", "--format", "{{json .}}"))
        except SandboxFault as fault:
            raise SandboxUnavailable(
                f"No container engine answers. Start Docker, or name another in TORSOBENCH_DOCKER. ({fault})"
            ) from None
        side = version.get("Server") or version["Client"]
        return str(side.get("Arch") or side["OsArch"].partition("/")[2])

    def load(self, write_archive: Callable[[IO[bytes]], None], name: str) -> str:
        """Returns the image's id."""
        with tempfile.TemporaryFile() as output:
            command = [*self.command, "load", "--quiet"]
            client = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=output, stderr=output)
            assert client.stdin
            try:
                with suppress(BrokenPipeError), client.stdin:
                    write_archive(client.stdin)
                client.wait(_LOAD_SECONDS)
            except subprocess.TimeoutExpired:
                raise SandboxFault("The engine did not finish loading an image.") from None
            finally:
                client.kill()
                client.wait()
            output.seek(0)
            said = output.read().decode(errors="replace").strip()
        if client.returncode == 0 and (ids := re.findall(r"sha256:[0-9a-f]{64}", said)):
            return str(ids[-1])
        if re.search("invalid diffID|processing tar|ApplyLayer", said) and "no space left" not in said:
            raise Refused(f"{name}: a layer is damaged ({printable(said)}). Build and save the image again.")
        raise SandboxFault(f"The engine could not load an image: {said}")

    def cpu_seconds(self, container: str) -> float:
        """The command line has no running total, and a worker may not see its siblings' control groups."""
        request = f"GET /containers/{container}/stats?stream=false&one-shot=true HTTP/1.0\r\n\r\n"
        with self.stream("system", "dial-stdio") as client:
            assert client.stdin and client.stdout
            client.stdin.write(request.encode())
            client.stdin.flush()
            body = next((line for line in client.stdout if line.startswith(b"{")), b"")
        try:
            return int(json.loads(body)["cpu_stats"]["cpu_usage"]["total_usage"]) / 1e9
        except (ValueError, KeyError):
            raise SandboxFault(f"The engine gave no CPU time for a container: {body[:200]!r}") from None

    def remove_owned(self, should_go: Callable[[Path], bool]) -> None:
        """Removes containers and images by the workspace that made them. Nothing else has our label."""
        for kind in ("container", "image"):
            listed = self.call(kind, "ls", "--all", "--quiet", "--no-trunc", f"--filter=label={OWNER_LABEL}")
            for item in set(listed.split()):
                # Its owner may be removing it at this moment, and what stays is met again next time.
                with suppress(SandboxFault):
                    labels: Mapping[str, str] = json.loads(
                        self.call(kind, "inspect", "--format", "{{json .Config.Labels}}", item)
                    )
                    if should_go(Path(labels[OWNER_LABEL])):
                        self.call(kind, "rm", "--force", item)

    def image_id(self, tag: str) -> str | None:
        return self.call("image", "ls", "--quiet", "--no-trunc", tag).partition("\n")[0] or None
