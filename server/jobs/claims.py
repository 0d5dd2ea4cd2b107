"""The claim on a job. The database is the truth: a queue only says when to look."""

import functools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, and_, case, exists, func, or_, select
from sqlalchemy.orm import aliased

from server import clock
from server.database import Db
from server.jobs.models import ALL_MODELS, PREDICTIONS_QUEUE, Job
from server.submissions import lifecycle
from server.submissions.models import Submission

MAX_FAULTS = 5
"""After so many faults of ours, a job fails for good and says so."""

_RESCORES = -1


class Claim(NamedTuple):
    job_id: int
    attempt: int


class LeaseLost(Exception):
    """The job has gone to another worker, or was cancelled."""


def claim_next(db: Db, queues: Sequence[str], worker: str) -> Claim | None:
    db.release()
    if _next_in_turn(db, queues) is None:
        db.release()
        return None
    with db.writing():
        job_id = _next_in_turn(db, queues)
        if job_id is None:
            return None
        job = db.get_one(Job, job_id)
        job.state, job.worker, job.started_at = "running", worker, clock.now()
        job.attempt += 1
        _renew(db, job)
        lifecycle.job_started(job)
        return Claim(job.id, job.attempt)


def is_due() -> ColumnElement[bool]:
    is_time = or_(Job.not_before.is_(None), Job.not_before <= clock.now())
    return and_(Job.state == "queued", is_time, or_(Job.queue == PREDICTIONS_QUEUE, ~_team_runs_a_model()))


@functools.cache  # Building it takes longer than running it.
def _team_runs_a_model() -> ColumnElement[bool]:
    """Side by side, a hidden run could signal through the machine's load to a practice run and its log."""
    running, theirs, own = aliased(Job), aliased(Submission), aliased(Submission)
    busy_teams = select(theirs.team_id).join(running, running.submission_id == theirs.id)
    busy_teams = busy_teams.where(running.state == "running", running.queue != PREDICTIONS_QUEUE)
    return exists().where(own.id == Job.submission_id, own.team_id.in_(busy_teams))


def _is_in(queues: Sequence[str]) -> ColumnElement[bool]:
    named = Job.queue.in_(queues)
    return or_(named, Job.queue != PREDICTIONS_QUEUE) if ALL_MODELS in queues else named


def _next_in_turn(db: Db, queues: Sequence[str]) -> int | None:
    """Teams take turns, and the one served longest ago is next. All re-scores together count as one more."""

    def by_turn(figure: ColumnElement[Any], *conditions: ColumnElement[bool]) -> dict[int, Any]:
        turn = case((Job.is_rescore, _RESCORES), else_=func.coalesce(Submission.team_id, 0)).label("turn")
        query = select(turn, figure).select_from(Job).join(Job.submission).where(_is_in(queues), *conditions)
        return {key: value for key, value in db.execute(query.group_by("turn"))}  # noqa: C416

    oldest: dict[int, int] = by_turn(func.min(Job.id), is_due())
    if len(oldest) < 2:
        return next(iter(oldest.values()), None)
    since = clock.now() - timedelta(hours=6)
    served = by_turn(func.max(Job.started_at), Job.started_at > since)
    return oldest[min(oldest, key=lambda turn: (served.get(turn, since), turn == _RESCORES, oldest[turn]))]


@contextmanager
def holding(db: Db, claim: Claim) -> Iterator[Job]:
    """A write that only the holder of the claim may make."""
    with db.writing():
        job = db.get_one(Job, claim.job_id)
        if job.state != "running" or job.attempt != claim.attempt:
            raise LeaseLost
        yield job


def heartbeat(db: Db, claim: Claim) -> None:
    with holding(db, claim) as job:
        _renew(db, job)


def _renew(db: Db, job: Job) -> None:
    job.lease_until = clock.now() + timedelta(seconds=db.site.settings.lease_seconds)


def hand_back(db: Db, claim: Claim) -> None:
    """For a worker that is told to stop. It counts as no fault."""
    with holding(db, claim) as job:
        lifecycle.requeue(db, job)


def report_fault(db: Db, claim: Claim, cause: str) -> None:
    with holding(db, claim) as job:
        _count_fault(db, job, cause)


def fail_past_limit(db: Db, claim: Claim, need: str) -> None:
    """Another try would end the same way, and hold up the queue once more."""
    with holding(db, claim) as job:
        lifecycle.fail_past_limit(
            db, job, f"This submission needed {need}, which is past the server's limit."
        )


def recover_expired(db: Db) -> None:
    """Takes jobs back from workers whose heartbeat has stopped."""
    expired = select(Job).where(Job.state == "running", Job.lease_until < clock.now())
    db.release()
    if db.scalar(expired.limit(1)):
        with db.writing():
            for job in db.scalars(expired).all():
                _count_fault(db, job, f"The lease of {job.worker} ran out.")
    db.release()


def _count_fault(db: Db, job: Job, cause: str) -> None:
    job.faults += 1
    job.note(f"Attempt {job.attempt}: {cause}")
    if job.faults >= MAX_FAULTS:
        lifecycle.give_up(db, job)
    else:
        # The first retry is at once. Later ones wait, so that a passing trouble cannot use up the tries.
        job.not_before = clock.now() + timedelta(seconds=(job.faults - 1) * 2)
        lifecycle.requeue(db, job)
