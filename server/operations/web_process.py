"""The web process: gunicorn on a socket that the supervisor has opened."""

import gc
import logging
import sys
from typing import Any

from flask import Flask
from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger

from server.app import create_app
from server.operations import children, logs
from server.operations.threads import THREADS, PatientThreads
from server.settings import Settings
from server.site import Site

GRACE_SECONDS = 20


class PlainLogger(Logger):  # type: ignore[misc]
    """Leaves gunicorn's warnings to our own formatter."""

    def setup(self, cfg: Any) -> None:
        self.error_log.propagate = True
        self.error_log.setLevel(logging.WARNING)


class WebProcess(BaseApplication):  # type: ignore[misc]
    def __init__(self, settings: Settings, listening_fd: int) -> None:
        self.settings, self.listening_fd = settings, listening_fd
        super().__init__()

    def load_config(self) -> None:
        options = {
            "bind": f"fd://{self.listening_fd}",
            "worker_class": PatientThreads,
            "threads": THREADS,
            "graceful_timeout": GRACE_SECONDS,
            "keepalive": 10,
            "forwarded_allow_ips": "",
            "logger_class": PlainLogger,
            "control_socket_disable": True,
            "post_fork": lambda _arbiter, _worker: children.follow_parent(),
            "post_worker_init": self._tell_site_about_threads,
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> Flask:
        # The supervisor has seen to the tables, so this starts also while the database is away.
        self.site = Site(self.settings)
        app = create_app(self.site)
        # A full collection over all the imported modules would stall every request.
        gc.freeze()
        # A query hands the interpreter over many times, and amid uploads would wait 5 ms for it each time.
        sys.setswitchinterval(0.001)
        return app

    def _tell_site_about_threads(self, worker: PatientThreads) -> None:
        self.site.threads_run_short = worker.runs_short


if __name__ == "__main__":
    logs.configure()
    WebProcess(*children.read_orders()).run()
