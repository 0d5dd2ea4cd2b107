"""A started program with its log, whether it runs in a container or not."""

import os
import select
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from evaluator.byte_sizes import MEGABYTE
from evaluator.sandbox import mends
from evaluator.sandbox.failures import Category, ModelFailed
from evaluator.sandbox.frame_protocol import FOLDER_VARIABLE
from evaluator.sandbox.limits import RunLimits

KEPT_LOG_BYTES = MEGABYTE

_LAST_WORDS: dict[Category, tuple[str, ...]] = {
    "disk": ("no space left on device", "read-only file system"),
    "processes": ("resource temporarily unavailable", "can't start new thread", "cannot fork", "can't fork"),
    "memory": ("memoryerror", "bad_alloc", "cannot allocate memory", "failed to allocate memory"),
}
"""The kernel refuses a write or a fork without ending the program, which then says why it gives up."""


@dataclass(frozen=True)
class Launch:
    """How to start one program."""

    limits: RunLimits
    cores: Sequence[int]
    channel: Path | None = None
    on_silence: Callable[[str], None] | None = None
    """Is told why an answer may be late, long before the time is up."""

    @property
    def environment(self) -> dict[str, str]:
        threads = str(len(self.cores))
        return {
            "OMP_NUM_THREADS": threads,
            "OPENBLAS_NUM_THREADS": threads,
            "OMP_WAIT_POLICY": "PASSIVE",
            "ORT_DISABLE_TELEMETRY": "1",
            "PYTHONUNBUFFERED": "1",
        }


class Process:
    def __init__(self, command: Sequence[str], limits: RunLimits, env: Mapping[str, str] | None = None):
        self._limits = limits
        self._log_pipe, write_end = os.pipe()
        try:
            self._child = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=write_end, stderr=write_end, env=env
            )
        finally:
            os.close(write_end)
        self._head, self._tail, self._log_size = bytearray(), bytearray(), 0

    def fileno(self) -> int:
        """Readable when there is more log, or the program has ended."""
        return self._log_pipe

    def read_log(self) -> bool:
        """Returns whether the program is still there."""
        data = os.read(self._log_pipe, 1 << 16)
        self._log_size += len(data)
        (self._head if len(self._head) < KEPT_LOG_BYTES // 2 else self._tail).extend(data)
        del self._tail[: -KEPT_LOG_BYTES // 2]
        if self._log_size > self._limits.log_bytes:
            raise ModelFailed("output_size", f"It printed more than {self._limits.log_bytes:,} bytes.")
        return bool(data)

    def wait(self, seconds: float) -> int | None:
        """Reads the log to its end. Returns the exit code, or None if the time ran out."""
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0 and select.select([self], [], [], left)[0]:
            if not self.read_log():
                return self._child.wait()
        return None

    @property
    def log(self) -> str:
        skipped = self._log_size - len(self._head) - len(self._tail)
        gap = f"\n[{skipped:,} bytes left out]\n".encode() if skipped else b""
        # A database may not take the character 0 as text.
        return (self._head + gap + self._tail).decode(errors="replace").replace("\0", "\ufffd")

    def cpu_seconds(self) -> float | None:
        return None

    def why_ended(self) -> ModelFailed:
        """For a program that ended too early."""
        last_words = self.log[-500:].lower()
        detail = mends.for_exit(self._child.wait(), last_words)
        for category, phrases in _LAST_WORDS.items():
            if any(phrase in last_words for phrase in phrases):
                return ModelFailed(category, detail)
        return ModelFailed("crashed", detail)

    def stop(self) -> None:
        self._child.kill()
        self._child.wait()
        os.close(self._log_pipe)


@contextmanager
def start_locally(module: str, files: Sequence[Path], launch: Launch) -> Iterator[Process]:
    """Runs one of our modules without any isolation, so only ever on the user's own files."""
    channel = {FOLDER_VARIABLE: str(launch.channel)} if launch.channel else {}
    command = [sys.executable, "-P", "-m", module, *map(str, files)]
    process = Process(command, launch.limits, {**os.environ, **launch.environment, **channel})
    try:
        yield process
    finally:
        process.stop()
