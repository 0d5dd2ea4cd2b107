"""A bell between the processes of one machine: each listener has a named pipe in the data folder."""

import contextlib
import errno
import logging
import os
import secrets
import select
import threading
from collections.abc import Callable
from pathlib import Path

log = logging.getLogger(__name__)


def ring(folder: Path, topic: str, message: str) -> None:
    with contextlib.suppress(OSError):
        for name in os.listdir(folder):  # noqa: PTH208
            if name.startswith(f"{topic}."):
                _write(folder / name, message)


def _write(pipe: Path, message: str) -> None:
    try:
        descriptor = os.open(pipe, os.O_WRONLY | os.O_NONBLOCK)
        try:
            os.write(descriptor, f"{message}\n".encode())
        finally:
            os.close(descriptor)
    except OSError as error:
        if error.errno == errno.ENXIO:  # Its listener was killed.
            pipe.unlink(missing_ok=True)


def listen(folder: Path, topic: str, hear: Callable[[str], None], closing: threading.Event) -> None:
    """Hears all that is rung after this returns."""
    pipe = folder / f"{topic}.{secrets.token_hex(8)}"
    try:
        descriptor = _open(pipe)
    except OSError as error:
        log.warning("There is no local doorbell, so jobs may wait a second: %s", error)
        return
    threading.Thread(target=_relay, args=(pipe, descriptor, hear, closing), daemon=True).start()


def _open(pipe: Path) -> int:
    pipe.parent.mkdir(exist_ok=True)
    # It gets its name once it has a reader, or it would be taken for abandoned.
    unnamed = pipe.with_name(f"new-{pipe.name}")
    os.mkfifo(unnamed, 0o600)
    descriptor = os.open(unnamed, os.O_RDWR | os.O_NONBLOCK)
    unnamed.rename(pipe)
    return descriptor


def _relay(pipe: Path, descriptor: int, hear: Callable[[str], None], closing: threading.Event) -> None:
    poller = select.poll()
    poller.register(descriptor, select.POLLIN)
    while not closing.is_set():
        if poller.poll(500):
            for message in os.read(descriptor, 1 << 16).decode(errors="replace").splitlines():
                hear(message)
    pipe.unlink(missing_ok=True)
    os.close(descriptor)
