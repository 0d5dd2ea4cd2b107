from dataclasses import replace

import pytest

from server.jobs import claims, health
from server.jobs.models import PREDICTIONS_QUEUE, Job, models_queue
from server.jobs.worker import chosen_queues, working
from server.site import Site
from tests.support.command import torsobench
from tests.support.labels import predict
from tests.support.live import MISHAPS, environment_of, eventually, hanging_process, is_gone


@pytest.fixture
def worker(cup, monkeypatch):
    cup.apply()
    monkeypatch.setenv("PYTHONPATH", MISHAPS)
    return lambda **limits: working(Site(replace(cup.site.settings, **limits)))


def ended(team, submission_id):
    return team.get(f"/api/v1/submissions/{submission_id}?wait=60").json


@pytest.mark.slow
@pytest.mark.parametrize(
    ("mishap", "limits", "cause"),
    [
        ("hang", {"job_seconds": 3}, "needed more than 3 seconds"),
        ("hog", {"job_memory_mb": 600}, "needed more than 600 MB of memory"),
        ("crash", {}, "tried several times"),
    ],
)
def test_a_ruinous_job_fails_clearly_and_alone(cup, labels, worker, monkeypatch, mishap, limits, cause):
    monkeypatch.setattr(claims, "MAX_FAULTS", 2)
    team = cup.add_team()
    team.upload([], name=mishap)
    team.upload(predict(labels))
    with worker(**limits):
        ruinous, harmless = ended(team, 1), ended(team, 2)

    assert (ruinous["status"], ruinous["counts_against_quota"]) == ("failed", False)
    assert cause in ruinous["error"]["message"]
    assert harmless["status"] == "scored"
    with cup.site.db() as db:
        assert db.get(Job, 2).attempt == 1


def test_a_worker_keeps_its_lease_and_hands_its_job_back_when_it_stops(cup, worker):
    cup.add_team().upload([], name="hang")
    with cup.site.db() as db:

        def job():
            db.release()
            return db.get(Job, 1)

        with worker(lease_seconds=5) as name:
            child = hanging_process(cup.site.settings, 1)
            lease = job().lease_until
            eventually(lambda: job().lease_until > lease)
            assert [each.name for each in health.live_workers(db)] == [name]
            assert health.has_worker_here(db)
            assert health.why_unserved(db, PREDICTIONS_QUEUE) is None

        assert (job().state, job().faults) == ("queued", 0)
        assert is_gone(child)
        assert torsobench("worker", "--check", env=environment_of(cup.site.settings)).exit_code == 1
        ((name, queued, running, _, reason),) = health.queue_states(db)
        assert (name, queued, running) == (PREDICTIONS_QUEUE, 1, 0)
        assert "No worker" in reason


def test_a_worker_can_serve_just_one_kind(site):
    assert chosen_queues(site, predictions=True, models=False, profiles=()) == [PREDICTIONS_QUEUE]
    assert chosen_queues(site, predictions=False, models=False, profiles=["nao-v6"]) == [
        models_queue("nao-v6")
    ]

    refusal = torsobench("worker", "--profile", "nao6", env=environment_of(site.settings))
    assert refusal.exit_code == 2
    assert "Choose from: nao-v6" in refusal.stderr


@pytest.mark.parametrize("settings", ["postgresql"], indirect=True)
@pytest.mark.parametrize("command", [["worker"], ["serve", "--port", 0]])
def test_a_process_with_the_wrong_folder_refuses_to_start(cup, command):
    cup.apply()
    refusal = torsobench(
        *command, env=environment_of(cup.site.settings, TORSOBENCH_DATA=cup.folder / "other")
    )

    assert refusal.exit_code == 2
    assert "does not hold this database's files" in refusal.stderr
