"""A lane does one job at a time in a child process, which it holds to the limits and replaces."""

import contextlib
import logging
import threading
import time
from collections.abc import Callable, Sequence

from sqlalchemy.exc import SQLAlchemyError

from server.database import Db
from server.jobs import claims
from server.jobs.claims import Claim, LeaseLost
from server.jobs.lane_child import Ended, LaneChild, Probe
from server.jobs.models import PREDICTIONS_QUEUE, Worker
from server.site import Site

log = logging.getLogger(__name__)

WARM_UP_SECONDS = 900
MODEL_SECONDS = 12 * 3600
"""A last resort: the sandbox has limits of its own."""
PROBE_PAUSE_SECONDS = 30
TICK_SECONDS = 0.1


class Lane(threading.Thread):
    def __init__(self, site: Site, worker: str, queues: Sequence[str], stopping: threading.Event) -> None:
        super().__init__(name=" ".join(queues), daemon=True)
        self.site, self.worker, self.queues, self.stopping = site, worker, queues, stopping
        self.runs_models = PREDICTIONS_QUEUE not in queues
        self.no_models_because = Worker.PROBING if self.runs_models else None
        self._child: LaneChild | None = None

    def run(self) -> None:
        sleep = self.site.doorbell.listen_for_jobs(self.queues, self.stopping)
        while not self.stopping.is_set():
            try:
                if self.no_models_because:
                    self._probe()
                elif not self._do_next_job():
                    sleep()
            except SQLAlchemyError:
                self.stopping.wait(1)  # The worker's heartbeat reports it.
            except Exception:
                log.exception("The lane for %s met a fault.", self.name)
                self._drop_child()
                self.stopping.wait(1)
        self._drop_child()

    def _probe(self) -> None:
        child = self._live_child()
        child.send(Probe())
        while not isinstance(answer := child.receive(TICK_SECONDS), Ended):
            if self.stopping.is_set():
                return
        reason = (
            f"Its sandbox could not be checked. {answer.fault}" if answer.fault else answer.no_models_because
        )
        if reason and reason != self.no_models_because:
            log.warning("This worker takes no models. %s", reason)
        self.no_models_because = reason
        if reason:
            self.stopping.wait(PROBE_PAUSE_SECONDS)

    def _do_next_job(self) -> bool:
        child = self._live_child()
        with self.site.db() as db:
            claim = claims.claim_next(db, self.queues, self.worker)
            if claim is None:
                return False
            started = time.monotonic()
            ended = self._watch(db, child, claim)
            # What one job has left in memory must not count against the next.
            if ended != Ended() or child.megabytes() > self.site.settings.job_memory_mb * 0.75:
                self._drop_child()
            if ended != Ended():
                self._settle(db, claim, ended)
        trouble = {key: value for key, value in vars(ended).items() if value}
        seconds = round(time.monotonic() - started, 3)
        log.info("job", extra={"fields": {**claim._asdict(), "seconds": seconds, **trouble}})
        return True

    def _watch(self, db: Db, child: LaneChild, claim: Claim) -> Ended:
        settings = self.site.settings
        child.send(claim)
        next_beat = time.monotonic() + settings.beat_seconds
        deadline, is_scoring = time.monotonic() + WARM_UP_SECONDS, False
        while not isinstance(message := child.receive(TICK_SECONDS), Ended):
            if message:
                is_scoring = not self.runs_models
                deadline = time.monotonic() + (settings.job_seconds if is_scoring else MODEL_SECONDS)
            if self.stopping.is_set():
                return Ended(interrupted=True)
            if time.monotonic() > deadline:
                too_long = Ended(past_limit=f"more than {settings.job_seconds:,} seconds")
                return too_long if is_scoring else Ended(fault="Its process hung.")
            if child.megabytes() > settings.job_memory_mb:
                return Ended(past_limit=f"more than {settings.job_memory_mb:,} MB of memory")
            if time.monotonic() > next_beat:
                next_beat = time.monotonic() + settings.beat_seconds
                if not _still_holds(db, claim):
                    # The lease also ends when the child has just written its result.
                    last_word = child.receive(1)
                    return last_word if isinstance(last_word, Ended) else Ended(interrupted=True)
        return message

    def _settle(self, db: Db, claim: Claim, ended: Ended) -> None:
        self.no_models_because = ended.no_models_because
        if cause := ended.fault or ended.no_models_because:
            self._insist(lambda: claims.report_fault(db, claim, cause))
        elif need := ended.past_limit:
            self._insist(lambda: claims.fail_past_limit(db, claim, need))
        else:
            self._insist(lambda: claims.hand_back(db, claim))

    def _insist(self, write: Callable[[], None]) -> None:
        """Tries until the database is back. If the lane stops first, the lease runs out by itself."""
        while True:
            try:
                with contextlib.suppress(LeaseLost):
                    write()
                return
            except SQLAlchemyError:
                if self.stopping.wait(0.5):
                    return

    def _live_child(self) -> LaneChild:
        if self._child and self._child.has_ended:
            self._drop_child()
        self._child = self._child or LaneChild(self.site.settings, self.runs_models)
        return self._child

    def _drop_child(self) -> None:
        if self._child:
            self._child.close()
            self._child = None


def _still_holds(db: Db, claim: Claim) -> bool:
    try:
        # Without a database the job goes on: its result is checked against the claim anyway.
        with contextlib.suppress(SQLAlchemyError):
            claims.heartbeat(db, claim)
    except LeaseLost:
        return False
    return True
