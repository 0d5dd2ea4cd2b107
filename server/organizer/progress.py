"""What is under way, and what waits for an organizer."""

from typing import NamedTuple

from sqlalchemy import func, or_, select

from server.competition.models import Phase
from server.database import Db
from server.jobs.models import UNFINISHED, Job
from server.submissions.models import OUR_FAULT, Evaluation, Submission
from server.submissions.services import can_retry


class Rescore(NamedTuple):
    phase: Phase
    done: int
    failed: int
    left: int


def rescore_of(db: Db, phase: Phase) -> Rescore | None:
    if phase.pending_round is None:
        return None
    done, failed, left = db.execute(
        select(
            func.count().filter(Evaluation.state == "done"),
            func.count().filter(Evaluation.state == "failed"),
            func.count().filter(Evaluation.state.in_(UNFINISHED)),
        )
        .select_from(Evaluation)
        .where(Evaluation.round_id == phase.pending_round.id)
    ).one()
    return Rescore(phase, done, failed, left)


def running_jobs(db: Db) -> list[Job]:
    return list(db.scalars(select(Job).where(Job.state == "running").order_by(Job.id)))


def retryable_jobs(db: Db) -> list[Job]:
    not_the_teams_fault = or_(Submission.status == "scored", Submission.error_code == OUR_FAULT)
    failed = select(Job).join(Job.submission).where(Job.state == "failed", not_the_teams_fault)
    return [job for job in db.scalars(failed.order_by(Job.id)) if can_retry(job)]
