"""Real server and worker processes on a test's data, started as an operator starts them."""

import os
import subprocess
import sys
from contextlib import ExitStack

import pytest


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
