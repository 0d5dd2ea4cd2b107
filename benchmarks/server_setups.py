"""A running server on each set-up, for the server's benchmarks. They need curl, wrk, PostgreSQL and Redis."""

import json
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from benchmarks.workloads import Workload
from server.settings import Settings
from server.site import Site
from tests.support.live import UPLOAD, LiveServer
from tests.support.server import Cup, TeamClient
from tests.support.services import Services

SETUPS = ("SQLite", "PostgreSQL and Redis")


@contextmanager
def empty_site(setup: str, *, durable: bool) -> Iterator[tuple[Site, Path, Services | None]]:
    """With the folder that holds its data folder. PostgreSQL waits for the disk only if `durable`."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        settings, services = Settings(folder / "data"), None
        if setup != "SQLite":
            services = stack.enter_context(Services.running(durable=durable))
            database = services.database_url(services.create_database())
            settings = Settings(folder / "data", database, services.redis_url())
        yield stack.enter_context(closing(Site.open(settings))), folder, services


@contextmanager
def running(setup: str, workload: Workload) -> Iterator[tuple[Cup, LiveServer]]:
    """With a hidden split, so that each upload gets two scorecards. Both databases wait for the disk."""
    with empty_site(setup, durable=True) as (site, folder, _):
        cup = Cup(site, folder)
        cup.apply(f"""
            name = "Benchmark"
            splits.hidden.path = '{workload.labels_file}'
            phases.main = {{ split = "hidden", daily_limit = 1000 }}
        """)
        with LiveServer(site.settings) as server:
            yield cup, server


def start_upload(server: LiveServer, team: TeamClient, file: Path) -> subprocess.Popen[bytes]:
    options = ["-sS", "-H", f"Authorization: Bearer {team.token}", "-F", f"file=@{file}"]
    return subprocess.Popen(["curl", *options, f"{server.url}{UPLOAD}?wait=60"], stdout=subprocess.PIPE)


def scored(upload: subprocess.Popen[bytes]) -> dict[str, Any]:
    answer = json.loads(upload.communicate()[0])
    if answer.get("status") != "scored":
        raise SystemExit(f"An upload was not scored: {answer}")
    return answer
