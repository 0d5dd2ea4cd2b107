"""A lane's end of the line to its child process, and what is said on it."""

import contextlib
import socket
from dataclasses import dataclass
from multiprocessing.connection import Connection

import psutil

from evaluator.byte_sizes import MEGABYTE
from server.jobs.claims import Claim
from server.operations.children import Child
from server.settings import Settings

CLEAN_UP_SECONDS = 10
"""For removing a model's container. Scoring leaves nothing behind."""


@dataclass(frozen=True)
class Probe:
    """Asks whether models may run here."""


@dataclass(frozen=True)
class Started:
    """The child has compiled what the job needs, and the job's own time begins."""


@dataclass(frozen=True)
class Ended:
    """With no field set, the child has written the outcome itself."""

    fault: str | None = None
    past_limit: str | None = None
    no_models_because: str | None = None
    interrupted: bool = False


class LaneChild(Child):
    def __init__(self, settings: Settings, runs_models: bool) -> None:
        ours, theirs = socket.socketpair()
        with ours, theirs:
            fd = theirs.fileno()
            super().__init__("server.jobs.lane_process", (settings, runs_models, fd), fds=[fd])
            self._connection = Connection(ours.detach())
        self._usage = psutil.Process(self.process.pid)
        self._grace_seconds = CLEAN_UP_SECONDS if runs_models else 0

    def send(self, order: Claim | Probe) -> None:
        with contextlib.suppress(ConnectionError):  # `receive` tells of its end.
            self._connection.send(order)

    def receive(self, seconds: float) -> Started | Ended | None:
        try:
            return self._connection.recv() if self._connection.poll(seconds) else None
        except (EOFError, ConnectionError):
            return Ended(fault=f"Its process ended with status {self.process.wait()}.")

    def megabytes(self) -> float:
        try:
            return self._usage.memory_info().rss / MEGABYTE
        except psutil.Error:
            return 0

    def close(self) -> None:
        self.stop(self._grace_seconds)
        self._connection.close()
