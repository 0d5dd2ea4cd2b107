"""Real server and worker processes on a test's data, started as an operator starts them."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import psutil
import pytest

MISHAPS = str(Path(__file__).with_name("mishaps"))
UPLOAD = "/api/v1/phases/main/submissions"
BOARD = "/api/v1/phases/main/leaderboard"

_CLIENT = httpx.Client(timeout=90, trust_env=False, limits=httpx.Limits(max_keepalive_connections=0))


def environment_of(settings, **more):
    return {
        **os.environ,
        "TORSOBENCH_DATA": str(settings.data_folder),
        "DATABASE_URL": settings.database_url or "",
        "REDIS_URL": settings.redis_url or "",
        **{name: str(value) for name, value in more.items()},
    }


class Command:
    """`torsobench ARGUMENTS` in the background. Its log is a file beside the data folder."""

    def __init__(self, settings, *arguments, cwd=None, **environment):
        self.log_path = settings.data_folder.parent / f"{arguments[0]}.log"
        with self.log_path.open("ab") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "torsobench", *map(str, arguments)],
                env=environment_of(settings, **environment),
                cwd=cwd,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )

    @property
    def log(self):
        return self.log_path.read_text()

    def descendants(self, module=""):
        found = []
        for child in psutil.Process(self.process.pid).children(recursive=True):
            with suppress(psutil.Error):
                if module in " ".join(child.cmdline()):
                    found.append(child)
        return found

    def stop(self):
        self.process.terminate()
        try:
            return self.process.wait(40)
        finally:
            self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()


class Server(Command):
    """`torsobench serve` alone. With Redis it has no worker."""

    def __init__(self, settings, port=0, **options):
        super().__init__(settings, "serve", "--port", port, **options)
        announcement = self.process.stdout.readline()
        assert announcement, self.log
        self.url = announcement.split()[-1]
        self.port = int(self.url.rpartition(":")[2])

    def upload(self, team, content, name="predictions.json", query=""):
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        return _CLIENT.post(self.url + UPLOAD + query, headers=team.headers, files={"file": (name, data)})

    def get(self, path, **options):
        return _CLIENT.get(self.url + path, **options)

    def stall_upload(self, team):
        """A connection on which an upload has begun and goes no further."""
        client = socket.create_connection(("127.0.0.1", self.port), timeout=90)
        client.sendall(
            f"POST {UPLOAD} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {team.token}\r\n"
            "Content-Type: multipart/form-data; boundary=b\r\nContent-Length: 1000000\r\n\r\n--b\r\n".encode()
        )
        return client


class LiveServer(Server):
    """A server that scores, on either set-up. Keywords in capitals go into its environment."""

    def __init__(self, settings, port=0, **options):
        with ExitStack() as on_failure:
            self.worker = settings.redis_url and on_failure.enter_context(
                Command(settings, "worker", **options)
            )
            super().__init__(settings, port, **options)
            on_failure.pop_all()

    def stop(self):
        if self.worker:
            self.worker.stop()
        return super().stop()


@pytest.fixture
def live(site):
    """A running server on the same data as `site` and `cup`. `travel` does not move its clock."""
    with LiveServer(site.settings) as server:
        yield server


def eventually(look, seconds=90):
    """What `look` returns, as soon as that is true."""
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.05)
    return found


def hanging_process(settings, job_id):
    """The scoring process, once a job with a mishap hangs in it."""
    mark = settings.data_folder / f"hanging-{job_id}"
    return psutil.Process(int(eventually(lambda: mark.exists() and mark.read_text())))


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
