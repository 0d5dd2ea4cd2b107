"""Keeps the web process running and, where there is no Redis, a worker beside it."""

import errno
import http.client
import logging
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO, Any

from evaluator.errors import Refused
from server.operations.children import Child
from server.settings import Settings
from server.site import RESTART_SECONDS, Site

log = logging.getLogger(__name__)

START_SECONDS = 120
STOP_SECONDS = 25
RESTART_PAUSE_SECONDS = 2


@contextmanager
def serving(
    settings: Settings, host: str = "127.0.0.1", port: int = 8000, *, log_file: IO[Any] | None = None
) -> Iterator[str]:
    """Gives the server's address once it answers, and stops it in good order. Port 0 takes a free one."""
    # The socket stays here, so that requests wait in line while a dead web process is replaced.
    with _listen(host, port) as listener:
        site = Site.open(settings, patience_seconds=RESTART_SECONDS)
        site.require_own_folder()
        site.close()
        fd = listener.fileno()
        web = partial(Child, "server.operations.web_process", (settings, fd), fds=[fd], log=log_file)
        parts = [Supervised("web process", web)]
        if settings.redis_url is None:
            parts.append(Supervised("worker", partial(Child, "server.jobs.worker", settings, log=log_file)))
        try:
            yield _await_answer(listener, parts[0])
        finally:
            for part in parts:
                part.stopping.set()
            for part in parts:
                part.join()


class Supervised(threading.Thread):
    def __init__(self, name: str, start_child: Callable[[], Child]) -> None:
        super().__init__(name=name, daemon=True)
        self._start_child = start_child
        self.stopping = threading.Event()
        self.deaths = 0
        self.start()

    def run(self) -> None:
        while not self.stopping.is_set():
            started = time.monotonic()
            try:
                self._watch(self._start_child())
            except OSError:
                log.exception("The %s could not be started.", self.name)
            self.stopping.wait(started + RESTART_PAUSE_SECONDS - time.monotonic())

    def _watch(self, child: Child) -> None:
        while not self.stopping.wait(0.1):
            if child.has_ended:
                self.deaths += 1
                log.error("The %s ended with status %s. Restarting it.", self.name, child.process.returncode)
                break
        child.stop(STOP_SECONDS)


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, TypeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise Refused(
                f"Port {port} is in use. Stop what uses it, or choose another with --port."
            ) from None
        raise Refused(f"Cannot listen on {host}, port {port}: {error}. Check --host and --port.") from None


def _await_answer(listener: socket.socket, web: Supervised) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    deadline = time.monotonic() + START_SECONDS
    while not web.deaths and time.monotonic() < deadline:
        connection = http.client.HTTPConnection(host, port, timeout=2)
        try:
            connection.request("GET", "/healthz")
            connection.getresponse().read()
        except OSError:
            time.sleep(0.05)
        else:
            return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        finally:
            connection.close()
    raise Refused("The web process did not start. Its log says why.")
