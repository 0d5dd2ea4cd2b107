"""Child processes that never outlive their parent, however it ends."""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from typing import IO, Any


class Child:
    """Runs a module, which gets `orders` from `read_orders` and then calls `follow_parent`.

    It leads a process group of its own, so that Ctrl-C reaches only the parent, which stops things in order.
    """

    def __init__(self, module: str, orders: object, *, fds: Sequence[int] = (), log: IO[Any] | None = None):
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", module],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            pass_fds=fds,
            start_new_session=True,
        )
        assert self.process.stdin
        self._lifeline = self.process.stdin
        with contextlib.suppress(BrokenPipeError):
            os.write(self._lifeline.fileno(), pickle.dumps(orders))

    @property
    def has_ended(self) -> bool:
        return self.process.poll() is not None

    def stop(self, grace_seconds: float = 0) -> None:
        if self._lifeline.closed:
            return
        self.process.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(grace_seconds)
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self._lifeline.close()


def read_orders() -> Any:
    return pickle.load(sys.stdin.buffer)


def follow_parent(grace_seconds: float = 0) -> None:
    """Standard input ends when the parent does, and then this process group ends too."""

    def watch() -> None:
        os.read(0, 1)
        if grace_seconds:
            os.kill(os.getpid(), signal.SIGTERM)
            time.sleep(grace_seconds)
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=watch, name="lifeline", daemon=True).start()


def wait_for_stop_signal() -> None:
    """Returns on Ctrl-C, SIGTERM or SIGHUP. A second signal ends the process at once."""
    wanted = [
        number
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN  # as under nohup
    ]
    with contextlib.suppress(KeyboardInterrupt):
        for number in wanted:
            signal.signal(number, signal.default_int_handler)
        while True:
            time.sleep(1)
    for number in wanted:
        signal.signal(number, signal.SIG_DFL)
