"""Models that no worker can run end with a clear failure. They never run without the sandbox."""

from datetime import datetime, timedelta

from sqlalchemy import select

from server import clock
from server.database import Db
from server.jobs import health
from server.submissions import lifecycle
from server.submissions.models import Run

PATIENCE = timedelta(minutes=10)
"""Long enough for an engine to be restarted."""
MESSAGE = (
    "This server cannot run models at present: its sandbox (a Docker engine) is not available, and a model "
    "is never run without it. Tell the organizers. They can run this submission later, and it keeps its time."
)


def fail_unservable(db: Db, without_since: datetime, *, had_sandbox: bool) -> None:
    """A chore of a worker that has been without a sandbox since that time."""

    def is_hopeless(run: Run) -> bool:
        if not health.is_refusing_models(db, run.queue):
            return False
        if not had_sandbox and run.attempt == 0 and run.queued_at >= without_since:
            return True
        return max(run.queued_at, without_since) + PATIENCE < clock.now()

    queued = select(Run).where(Run.state == "queued")
    db.release()
    if any(map(is_hopeless, db.scalars(queued).all())):
        with db.writing():
            for run in filter(is_hopeless, db.scalars(queued).all()):
                run.note(health.why_unserved(db, run.queue) or "")
                lifecycle.give_up(db, run, MESSAGE)
    db.release()
