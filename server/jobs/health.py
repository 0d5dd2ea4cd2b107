"""Who is at work, and how long the queues are: for the organizers' pages, `doctor` and uploads."""

import socket
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import func, select

from server import clock
from server.database import Db
from server.jobs.models import PREDICTIONS_QUEUE, UNFINISHED, Job, Worker, serves


class QueueState(NamedTuple):
    name: str
    queued: int
    running: int
    oldest_queued_at: datetime | None
    why_unserved: str | None


def live_workers(db: Db) -> list[Worker]:
    since = clock.now() - timedelta(seconds=db.site.settings.lease_seconds)
    return list(db.scalars(select(Worker).where(Worker.seen_at >= since).order_by(Worker.name)))


def has_worker_here(db: Db) -> bool:
    return any(worker.name.rsplit("-", 2)[0] == socket.gethostname() for worker in live_workers(db))


def why_unserved(db: Db, queue: str) -> str | None:
    """None if a live worker takes this queue's jobs. The reason is for organizers alone."""
    willing = [worker for worker in live_workers(db) if serves(worker.queues, queue)]
    if not willing:
        return f"No worker for the queue {queue} is running. Start one with `torsobench worker`."
    if queue == PREDICTIONS_QUEUE or any(worker.model_lanes for worker in willing):
        return None
    return " ".join(f"{worker.name}: {worker.no_models_because}" for worker in willing)


def queue_states(db: Db) -> list[QueueState]:
    """The queues that hold unfinished jobs."""
    is_queued = Job.state == "queued"
    rows = db.execute(
        select(
            Job.queue,
            func.count().filter(is_queued),
            func.count().filter(~is_queued),
            func.min(Job.queued_at).filter(is_queued),
        )
        .where(Job.state.in_(UNFINISHED))
        .group_by(Job.queue)
        .order_by(Job.queue)
    ).all()
    return [
        QueueState(name, queued, running, oldest, why_unserved(db, name))
        for name, queued, running, oldest in rows
    ]


def is_refusing_models(db: Db, queue: str) -> bool:
    """Whether this queue's workers have all checked their sandbox, and found it unfit."""
    reasons = [worker.no_models_because for worker in live_workers(db) if serves(worker.queues, queue)]
    return bool(reasons) and not {None, Worker.PROBING, Worker.NO_NEED}.intersection(reasons)


def is_unattended(db: Db, queue: str) -> bool:
    """Whether its jobs wait for an operator, and not just for their turn."""
    if not any(serves(worker.queues, queue) for worker in live_workers(db)):
        return True
    return queue != PREDICTIONS_QUEUE and is_refusing_models(db, queue)
