"""The long-lived child in which a lane's jobs are done, with labels and compiled code kept warm."""

import contextlib
import functools
import gc
import signal
import sys
from multiprocessing.connection import Connection
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.exc import SQLAlchemyError

from evaluator.sandbox.failures import SandboxUnavailable
from evaluator.tracks import DEFAULT_TRACK, get_track
from server.competition import loaded
from server.competition.models import Phase
from server.database import Db, describe_failure
from server.jobs import execution
from server.jobs.claims import Claim
from server.jobs.lane_child import CLEAN_UP_SECONDS, Ended, Probe, Started
from server.jobs.models import Job
from server.operations import children, logs
from server.settings import Settings
from server.site import Site


def main(settings: Settings, runs_models: bool, fd: int) -> None:
    children.follow_parent(CLEAN_UP_SECONDS if runs_models else 0)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with contextlib.suppress(OSError):
        # Out of memory, Linux then ends this process rather than the web process or the database.
        Path("/proc/self/oom_score_adj").write_text("1000")
    site, lane = Site(settings), Connection(fd)
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            while not runs_models and not lane.poll(1):
                _warm_up_for_phases(site)
            order = lane.recv()
            lane.send(_probe() if isinstance(order, Probe) else _do(site, lane, order, runs_models))


def _probe() -> Ended:
    from server.runs.running import why_no_models

    return Ended(no_models_because=why_no_models())


def _do(site: Site, lane: Connection, claim: Claim, runs_models: bool) -> Ended:
    try:
        with site.db() as db:
            if not runs_models:
                _warm_up_for_job(db, claim)
            lane.send(Started())
            execution.execute(db, claim)
    except SandboxUnavailable as error:
        return Ended(no_models_because=str(error))
    except SQLAlchemyError as error:
        return Ended(fault=f"The database did not answer: {describe_failure(error)}.")
    return Ended()


def _warm_up_for_job(db: Db, claim: Claim) -> None:
    track = db.get_one(Job, claim.job_id).submission.phase.rules.track
    db.release()
    _compile(track)


def _warm_up_for_phases(site: Site) -> None:
    # A job that needs what fails here meets the same fault, and reports it.
    with contextlib.suppress(Exception), site.db() as db:
        phases = db.scalars(select(Phase).order_by(Phase.position)).all()
        tracks = [phase.rules.track for phase in phases]
        for phase in phases:
            loaded.load(db, phase.shown_round.version)
        db.release()
        for track in tracks or [DEFAULT_TRACK]:
            _compile(track)


@functools.cache
def _compile(track: str) -> None:
    get_track(track).warm_up()
    # What is loaded by now stays for good, and need not be searched for cycles during a job.
    gc.freeze()


if __name__ == "__main__":
    logs.configure()
    main(*children.read_orders())
