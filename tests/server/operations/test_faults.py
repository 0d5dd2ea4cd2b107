"""Deadline night: uploads go on while every part of the installation is killed in turn."""

import json
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, suppress
from datetime import timedelta

import httpx
import psutil
import pytest
from sqlalchemy import func, select

from server import clock
from server.jobs.models import Job
from server.settings import Settings
from server.site import Site
from server.submissions.models import Result, Submission
from tests.support.command import torsobench_json
from tests.support.labels import predict
from tests.support.live import MISHAPS, Command, Server, eventually, hanging_process
from tests.support.server import Cup
from tests.support.services import ARE_INSTALLED, Services

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not ARE_INSTALLED, reason="PostgreSQL and Redis are not installed"),
]

UPLOADS = int(os.environ.get("TORSOBENCH_TEST_UPLOADS", 40))
"""The full test sends 200."""
TEAMS = 8
RULES = """
name = "Deadline night"
splits.hidden = { path = "hidden", public_fraction = 1.0 }
phases.main = { split = "hidden", daily_limit = 1000 }
"""


class Installation:
    def __init__(self, stack, folder):
        self.stack, self.services = stack, stack.enter_context(Services.running())
        database = self.services.database_url(self.services.create_database())
        self.settings = Settings(folder / "data", database, self.services.redis_url())
        self.cup = Cup(stack.enter_context(closing(Site.open(self.settings))), folder)
        self.cup.apply(RULES)
        self.workers = [self._start_worker(), self._start_worker()]
        self.server = stack.enter_context(Server(self.settings))

    def _start_worker(self):
        return self.stack.enter_context(Command(self.settings, "worker", PYTHONPATH=MISHAPS))

    def kill_worker(self):
        self.workers.pop(0).kill()
        self.workers.append(self._start_worker())
        eventually(lambda: f'"pid":{self.workers[-1].process.pid},' in self.workers[-1].log)

    def kill_scoring_processes(self):
        for worker in self.workers:
            for process in worker.descendants():
                with suppress(psutil.NoSuchProcess):
                    process.kill()

    def kill_web_process(self):
        eventually(lambda: self.server.descendants()[1:])[0].kill()

    def kill_server(self):
        self.server.kill()
        time.sleep(1)
        self.server = self.stack.enter_context(Server(self.settings, self.server.port))

    def restart_redis(self):
        self.services.signal_redis(signal.SIGSTOP)
        time.sleep(1)
        self.services.kill_redis()
        time.sleep(1)
        self.services.start_redis()

    def restart_postgres(self):
        self.services.crash_postgres()
        time.sleep(1)
        self.services.start_postgres()

    def send_until_acknowledged(self, team, content):
        def send():
            try:
                answer = self.server.upload(team, content)
            except httpx.TransportError:
                return None
            assert answer.status_code in (202, 503), answer.text
            return answer.json().get("id")

        return eventually(send)

    def count(self, *conditions):
        with self.cup.site.db() as db:
            return db.scalar(select(func.count(Job.id)).where(*conditions))


@pytest.fixture
def night(tmp_path, labels):
    with ExitStack() as stack:
        yield Installation(stack, tmp_path)


def send_amid_faults(night, teams, files):
    """Each fault strikes in the middle of a batch of uploads."""
    faults = [
        night.kill_web_process,
        night.kill_worker,
        night.restart_redis,
        night.restart_postgres,
        night.kill_server,
        night.kill_scoring_processes,
    ] * max(1, len(files) // 100)
    sent = [None] * len(files)
    with ThreadPoolExecutor(4) as pool:
        for start, fault in enumerate(faults):
            batch = range(start, len(files), len(faults))
            for number in batch:
                sent[number] = pool.submit(
                    night.send_until_acknowledged, teams[number % TEAMS], files[number]
                )
            sent[batch[len(batch) // 3]].result()
            fault()
            wait([sent[number] for number in batch])
    return [upload.result() for upload in sent]


def test_a_killed_job_runs_again_within_30_seconds(night):
    night.server.upload(night.cup.add_team(), [], name="hang-once")
    doomed = hanging_process(night.settings, 1).ppid()
    next(worker for worker in night.workers if worker.process.pid == doomed).kill()
    killed_at = clock.now()

    eventually(lambda: night.count(Job.state == "done"))

    assert night.count(Job.attempt == 2, Job.started_at < killed_at + timedelta(seconds=30)) == 1


def test_every_acknowledged_upload_is_scored_once_and_rightly(night, tmp_path, labels):
    files = [predict(labels, skill=0.3 + 0.6 * seed / UPLOADS, seed=seed) for seed in range(UPLOADS)]
    teams = [night.cup.add_team(f"Team {number}") for number in range(TEAMS)]
    night.server.upload(teams[0], [], query="?wait=60")

    ids = send_amid_faults(night, teams, files)
    eventually(lambda: not night.count(Job.state.in_(["queued", "running"])), 180)

    with night.cup.site.db() as db:
        assert sorted(db.scalars(select(Submission.id))) == sorted([1, *ids])
        assert set(db.scalars(select(Submission.status))) == {"scored"}
        assert db.scalar(select(func.count(Result.id))) == UPLOADS + 1
    assert all(worker.process.poll() is None for worker in night.workers)
    eventually(lambda: night.server.get("/healthz").json()["status"] == "ok")
    for number, file in enumerate(files):
        (tmp_path / "file.json").write_text(json.dumps(file))
        at_home = torsobench_json("score", tmp_path / "file.json", "--labels", tmp_path / "hidden")
        served = teams[number % TEAMS].submission(ids[number])["scores"]["public"]
        assert served["summary"] == pytest.approx(at_home["summary"], abs=1e-12)


def test_a_start_waits_for_a_database_that_is_restarting(tmp_path):
    with Services.running() as services, ThreadPoolExecutor() as pool:
        settings = Settings(tmp_path, services.database_url(services.create_database()))
        services.crash_postgres()
        opening = pool.submit(Site.open, settings, patience_seconds=60)
        assert not wait([opening], 1).done
        services.start_postgres()

        opening.result().close()
