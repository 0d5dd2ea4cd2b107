"""Nobody looks at the database unasked in these tests, so only a ring can end a wait."""

import os
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from server.jobs import doorbell, local_bell, waiting
from server.jobs.models import ALL_MODELS, PREDICTIONS_QUEUE, models_queue
from server.jobs.worker import refill_redis
from server.site import Site
from tests.support.live import eventually
from tests.support.server import Cup

with_redis = pytest.mark.parametrize("settings", ["postgresql"], indirect=True)
each_bell = pytest.mark.parametrize("settings", ["sqlite", "postgresql"], indirect=True)


@pytest.fixture(autouse=True)
def only_one_bell(monkeypatch, settings):
    monkeypatch.setattr(doorbell, "LOOK_SECONDS", 600)
    monkeypatch.setattr(waiting, "LOOK_SECONDS", 600)
    if settings.redis_url:
        monkeypatch.setattr(local_bell, "ring", lambda *_: None)


@each_bell
@pytest.mark.parametrize(
    ("served", "rung"), [(PREDICTIONS_QUEUE, PREDICTIONS_QUEUE), (ALL_MODELS, models_queue("nao"))]
)
def test_a_ring_wakes_an_idle_lane(site, served, rung):
    closing = threading.Event()
    sleeper = threading.Thread(target=site.doorbell.listen_for_jobs([served], closing), daemon=True)
    sleeper.start()
    doorbell.ring_for_job(site, rung, 7)

    sleeper.join(30)
    closing.set()
    assert not sleeper.is_alive()


@each_bell
def test_a_wait_holds_no_connection_and_is_woken_by_the_end(cup):
    cup.apply()
    team = cup.add_team()
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(team.upload, [], query="?wait=60")
        eventually(lambda: cup.site.doorbell.waiter_count and not cup.site.engine.pool.checkedout(), 20)
        if redis := cup.site.doorbell.redis:
            eventually(redis.connection.pubsub_channels)
        cup.work()

        assert answer.result(20).json["status"] == "scored"


def test_a_wait_is_answered_at_once_when_threads_run_short(cup):
    cup.apply()
    cup.site.threads_run_short = lambda: True
    with ThreadPoolExecutor() as pool:
        assert pool.submit(cup.add_team().upload, [], query="?wait=60").result(20).status_code == 202


@with_redis
def test_rq_carries_the_id_and_is_refilled_from_the_database(cup):
    cup.apply()
    for name in "AB":
        cup.add_team(f"Team {name}").upload([])
    queue = cup.site.doorbell.redis.queue(PREDICTIONS_QUEUE)
    eventually(lambda: queue.job_ids == ["1", "2"])

    queue.connection.flushdb()
    with cup.site.db() as db:
        refill_redis(db)
        refill_redis(db)
    cup.site.doorbell.redis.close()

    assert queue.job_ids == ["1", "2"]


@pytest.mark.parametrize("hangs", [False, True])
def test_uploads_are_accepted_while_redis_is_down_or_hangs(settings, tmp_path, labels, hangs):
    with socket.socket() as mute:
        mute.bind(("127.0.0.1", 0))
        if hangs:
            mute.listen()
        site = Site.open(replace(settings, redis_url=f"redis://127.0.0.1:{mute.getsockname()[1]}"))
        cup = Cup(site, tmp_path)
        cup.apply()

        assert cup.add_team().submit([])["status"] == "scored"
        assert cup.visitor().get("/healthz").json["checks"]["redis"] is False
        site.close()


def test_the_pipe_of_a_killed_listener_is_cleared(tmp_path, monkeypatch):
    monkeypatch.undo()
    os.mkfifo(tmp_path / "job.killed")
    local_bell.ring(tmp_path, "job", PREDICTIONS_QUEUE)

    assert not (tmp_path / "job.killed").exists()
