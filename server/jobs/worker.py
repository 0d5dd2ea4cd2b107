"""A worker: a lane for prediction files, one for each model core, and the chores that mend the queues."""

import contextlib
import logging
import os
import secrets
import socket
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from sqlalchemy import delete, exists, select
from sqlalchemy.exc import SQLAlchemyError

from evaluator.budget.profiles import BUILT_IN_PROFILES
from evaluator.errors import Refused
from evaluator.sandbox.failures import SandboxUnavailable
from evaluator.sandbox.settings import Settings as SandboxSettings
from evaluator.sandbox.workspaces import usable_cores
from evaluator.text import quoted
from server import clock
from server.competition.models import Phase
from server.database import Db, describe_failure
from server.jobs import claims
from server.jobs.lane import Lane
from server.jobs.models import ALL_MODELS, PREDICTIONS_QUEUE, Job, Worker, models_queue
from server.operations import children, logs
from server.runs.unserved import fail_unservable
from server.site import Site

log = logging.getLogger("server.jobs.worker")

FORGET_AFTER = timedelta(days=1)


def chosen_queues(site: Site, *, predictions: bool, models: bool, profiles: Sequence[str]) -> list[str]:
    if not (predictions or models or profiles):
        return [PREDICTIONS_QUEUE, ALL_MODELS]
    with site.db() as db:
        known = {
            *BUILT_IN_PROFILES,
            *filter(None, (rules.profile for rules in db.scalars(select(Phase.rules)))),
        }
    for name in profiles:
        if name not in known:
            raise Refused(
                f"No phase has the profile {quoted(name)}. Choose from: {', '.join(sorted(known))}."
            )
    model_queues = [ALL_MODELS] if models else list(map(models_queue, profiles))
    return [PREDICTIONS_QUEUE, *model_queues] if predictions else model_queues


@contextlib.contextmanager
def working(site: Site, queues: Sequence[str] = (PREDICTIONS_QUEUE, ALL_MODELS)) -> Iterator[str]:
    """Works in threads of its own, and gives the worker's name. Unfinished jobs go back at the end."""
    crew = _Crew(site, queues)
    crew.start()
    try:
        yield crew.name
    finally:
        crew.stopping.set()
        crew.join()
        site.close()


class _Crew(threading.Thread):
    def __init__(self, site: Site, queues: Sequence[str]) -> None:
        super().__init__(name=f"{socket.gethostname()}-{os.getpid()}-{secrets.token_hex(2)}", daemon=True)
        self.site, self.queues = site, list(queues)
        self.started_at = clock.now()
        self.stopping = threading.Event()
        self.model_queues = [queue for queue in queues if queue != PREDICTIONS_QUEUE]
        self.model_lanes: list[Lane] = []
        self.had_sandbox_at: datetime | None = None
        self.model_cores = _model_core_count()

    def run(self) -> None:
        log.info("The worker has started.", extra={"fields": {"worker": self.name, "queues": self.queues}})
        lanes = [self._start_lane([PREDICTIONS_QUEUE])] if PREDICTIONS_QUEUE in self.queues else []
        is_cut_off = False
        while not self.stopping.is_set():
            try:
                self._do_chores()
                is_cut_off = False
            except SQLAlchemyError as error:
                if not is_cut_off:
                    log.warning("The database cannot be used. Trying on. (%s)", describe_failure(error))
                is_cut_off = True
            except Exception:
                log.exception("The worker's chores met a fault.")
            self.stopping.wait(self.site.settings.beat_seconds)
        for lane in lanes + self.model_lanes:
            lane.join()
        with contextlib.suppress(SQLAlchemyError), self.site.db() as db, db.writing():
            db.execute(delete(Worker).where(Worker.name == self.name))

    def _start_lane(self, queues: Sequence[str]) -> Lane:
        lane = Lane(self.site, self.name, queues, self.stopping)
        lane.start()
        return lane

    def _do_chores(self) -> None:
        self.site.files.sweep()
        with self.site.db() as db:
            self._add_model_lane(db)
            self._show_life(db)
            claims.recover_expired(db)
            self._end_hopeless_runs(db)
            refill_redis(db)

    def _add_model_lane(self, db: Db) -> None:
        """One at a time, so that a competition without models or a machine without a sandbox pays little."""
        if not self.model_queues or len(self.model_lanes) == self.model_cores:
            return
        if not any(lane.no_models_because for lane in self.model_lanes) and _expects_models(db):
            self.model_lanes.append(self._start_lane(self.model_queues))

    def _end_hopeless_runs(self, db: Db) -> None:
        if any(lane.no_models_because is None for lane in self.model_lanes):
            self.had_sandbox_at = clock.now()
        elif self.model_lanes:
            fail_unservable(db, self.had_sandbox_at or self.started_at, had_sandbox=bool(self.had_sandbox_at))

    def _show_life(self, db: Db) -> None:
        reasons = [lane.no_models_because for lane in self.model_lanes]
        idle_reason = Worker.NO_NEED if self.model_queues else None
        record = Worker(
            name=self.name,
            queues=self.queues,
            started_at=self.started_at,
            seen_at=clock.now(),
            model_lanes=reasons.count(None),
            no_models_because=None if None in reasons else next(iter(reasons), idle_reason),
        )
        with db.writing():
            db.execute(delete(Worker).where(Worker.seen_at < clock.now() - FORGET_AFTER))
            db.merge(record)


def _model_core_count() -> int:
    # A sandbox that is set up wrongly gets one lane, whose probe says what is wrong.
    with contextlib.suppress(SandboxUnavailable, OSError):
        return len(SandboxSettings.from_environment().cores or usable_cores()[1:]) or 1
    return 1


def _expects_models(db: Db) -> bool:
    if any(rules.takes_models for rules in db.scalars(select(Phase.rules))):
        return True
    return bool(db.scalar(select(exists().where(Job.state == "queued", Job.queue != PREDICTIONS_QUEUE))))


def refill_redis(db: Db) -> None:
    if redis := db.site.doorbell.redis:
        queued = defaultdict(list)
        for queue, job_id in db.execute(select(Job.queue, Job.id).where(claims.is_due()).order_by(Job.id)):
            queued[queue].append(job_id)
        db.release()
        redis.refill(queued)


if __name__ == "__main__":
    logs.configure()
    settings = children.read_orders()
    children.follow_parent()
    with working(Site(settings)):
        children.wait_for_stop_signal()
