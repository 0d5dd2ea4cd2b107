"""The board of 200 teams and 20,000 submissions: its rate beside an empty Flask route, and in a rush.

One submission is scored for real. The others are copies with made-up scores.
"""

import contextlib
import os
import re
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import httpx

from benchmarks.crowd import TEAMS, counting_queries, fill
from benchmarks.server_setups import SETUPS, running, scored, start_upload
from benchmarks.timing import print_target
from benchmarks.workloads import torso_split, write_workload
from server.operations.children import Child
from server.submissions.models import Submission
from tests.support.live import BOARD, LiveServer
from tests.support.server import Cup, TeamClient

RUSHING_TEAMS = 50
GZIP = ["--header", "Accept-Encoding: gzip"]


@contextlib.contextmanager
def empty_route(cup: Cup) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        fd = listener.fileno()
        child = Child("benchmarks.server_empty_route", (cup.site.settings, fd), fds=[fd])
        try:
            url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
            httpx.get(url, timeout=60)
            yield url
        finally:
            child.stop()


def rebuild(cup: Cup) -> tuple[int, float]:
    """The queries and the seconds that the board takes right after a change."""
    with cup.site.db() as db, db.writing():
        db.get_one(Submission, 1).phase.touch()
    started = time.perf_counter()
    with counting_queries() as statements:
        cup.visitor().get(BOARD)
    return len(statements), time.perf_counter() - started


def requests_per_second(url: str, *options: str) -> float:
    output = subprocess.check_output(["wrk", "-t1", "-c8", "-d1s", *options, url], text=True)
    if "Non-2xx" in output or "Socket errors" in output:
        raise SystemExit(output)
    return float(re.search(r"Requests/sec:\s*(\S+)", output)[1])


def compare_rates(cup: Cup, server: LiveServer) -> None:
    page = server.url + BOARD.removeprefix("/api/v1")
    with empty_route(cup) as empty:
        loads = {
            "empty route": [empty],
            "JSON board, gzip": [server.url + BOARD, *GZIP],
            "JSON board, uncompressed": [server.url + BOARD],
            "board page, gzip": [page, *GZIP],
        }
        rounds = [{name: requests_per_second(*load) for name, load in loads.items()} for _ in range(3)]
    rates = {name: max(measured[name] for measured in rounds) for name in loads}
    for name, rate in rates.items():
        print(f"  {name:<52}{rate:>12,.0f} requests/s")
    for name in list(rates)[1:]:
        print_target(f"{name} / empty route", rates[name] / rates["empty route"], at_least=0.333)


def rush(server: LiveServer, teams: list[TeamClient], file: Path) -> None:
    waits = []
    with server.stall_upload(teams[0]), server.stall_upload(teams[1]):
        started = time.perf_counter()
        uploads = [start_upload(server, team, file) for team in teams]
        while any(upload.poll() is None for upload in uploads):
            waits.append(server.get(BOARD).raise_for_status().elapsed.total_seconds())
            time.sleep(0.1)
        seconds = time.perf_counter() - started
    answers = [scored(upload) for upload in uploads]
    print(f"  {f'{len(answers)} uploads at once beside 2 stalled: all scored in':<52}{seconds:>12,.1f} s")
    print(f"  {'the board meanwhile, median':<52}{statistics.median(waits):>12,.2f} s")
    print_target("the board meanwhile, slowest", max(waits), at_most=1, unit="s")


def measure(cup: Cup, server: LiveServer, file: Path) -> None:
    teams = [cup.add_team(f"Team {number}") for number in range(1, TEAMS + 1)]
    scored(start_upload(server, teams[-1], file))
    fill(cup, range(1, 3))
    few_queries, _ = rebuild(cup)
    fill(cup, range(3, TEAMS + 1))
    queries, seconds = min(rebuild(cup) for _ in range(3))
    if len(cup.board()["rows"]) != TEAMS:
        raise SystemExit("The board lacks rows.")
    print(f"  {'the board, built anew':<52}{seconds * 1000:>12,.1f} ms")
    print_target(f"its {queries} queries / those for 200 submissions", queries / few_queries, at_most=1)
    compare_rates(cup, server)
    rush(server, teams[:RUSHING_TEAMS], file)


def main() -> None:
    # Children do not search the working folder, and benchmarks/ is not installed.
    os.environ["PYTHONPATH"] = str(Path(__file__).parents[1])
    split = torso_split(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        workload = write_workload(Path(folder), split, 13_000)
        for setup in SETUPS:
            print(f"\n{setup}")
            with running(setup, workload) as (cup, server):
                measure(cup, server, workload.predictions_file)


if __name__ == "__main__":
    main()
