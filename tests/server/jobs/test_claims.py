from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import func, select

from server import clock
from server.jobs import claims, execution
from server.jobs.models import ALL_MODELS, PREDICTIONS_QUEUE, Job, Worker, models_queue
from server.site import Site
from server.submissions.models import Result
from tests.support.labels import predict


@pytest.fixture
def db(cup):
    cup.apply()
    with cup.site.db() as db:
        yield db


def claim(db, *queues):
    return claims.claim_next(db, queues or [PREDICTIONS_QUEUE], "a worker")


def test_one_teams_burst_does_not_starve_the_others(cup, db, labels):
    for name, count in (("Burst", 4), ("Calm", 1), ("Late", 2)):
        team = cup.add_team(name)
        for seed in range(count):
            team.upload(predict(labels, seed=seed))

    order = [db.get(Job, claim(db).job_id).submission.entrant for _ in range(7)]

    assert order == ["Burst", "Calm", "Late", "Burst", "Late", "Burst", "Burst"]


def test_workers_that_race_claim_each_job_once(cup, db, labels):
    for number in range(12):
        cup.add_team(f"Team {number}").upload([])

    def claim_all(_):
        site = Site(cup.site.settings)
        with site.db() as own:
            claimed = list(iter(lambda: claim(own), None))
        site.close()
        return claimed

    with ThreadPoolExecutor(4) as pool:
        claimed = [each for some in pool.map(claim_all, range(4)) for each in some]

    assert sorted(claimed) == [(job_id, 1) for job_id in range(1, 13)]


def test_a_worker_that_has_lost_its_lease_cannot_write_a_result(cup, db, labels, travel):
    team = cup.add_team()
    team.upload(predict(labels))
    stale = claim(db)
    travel(timedelta(seconds=16))
    claims.recover_expired(db)
    fresh = claim(db)

    execution.execute(db, stale)
    assert team.submission(1)["status"] == "running"
    with pytest.raises(claims.LeaseLost):
        claims.heartbeat(db, stale)

    execution.execute(db, fresh)
    execution.execute(db, stale)
    assert team.submission(1)["status"] == "scored"
    assert db.scalar(select(func.count(Result.id))) == 2


def test_heartbeats_keep_a_long_job(cup, db, travel):
    cup.add_team().upload([])
    held = claim(db)
    for _ in range(3):
        travel(timedelta(seconds=10))
        claims.recover_expired(db)
        claims.heartbeat(db, held)

    assert claim(db) is None


def test_tries_are_bounded_and_then_the_team_is_told(cup, db, travel):
    team = cup.add_team()
    team.upload([])
    tries = 0
    while claim(db):
        tries += 1
        travel(timedelta(seconds=16))
        claims.recover_expired(db)
        travel(timedelta(seconds=10))

    submission = team.submission(1)
    assert (tries, submission["status"], submission["counts_against_quota"]) == (5, "failed", False)
    assert "The fault is ours" in submission["error"]["message"]


@pytest.mark.parametrize(
    ("queue", "takes_it"),
    [
        (PREDICTIONS_QUEUE, False),
        (models_queue("other"), False),
        (models_queue("nao"), True),
        (ALL_MODELS, True),
    ],
)
def test_a_worker_takes_only_the_jobs_of_its_queues(cup, db, queue, takes_it):
    cup.add_team().upload([])
    assert claim(db, ALL_MODELS) is None
    with db.writing():
        db.get(Job, 1).queue = models_queue("nao")

    assert bool(claim(db, queue)) == takes_it


def test_a_team_is_told_while_no_worker_can_take_its_upload(cup, db):
    team = cup.add_team()
    assert "No worker" in team.upload([]).json["delay"]
    assert "No worker" in team.get("/submissions/1").text
    with db.writing():
        now = clock.now()
        db.add(Worker(name="w", queues=[ALL_MODELS], started_at=now, seen_at=now, model_lanes=1))
    assert team.submission(1)["delay"]
    with db.writing():
        db.get(Worker, "w").queues = [PREDICTIONS_QUEUE]
    assert team.submission(1)["delay"] is None
