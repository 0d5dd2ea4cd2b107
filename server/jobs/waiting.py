"""Holds a request until its submission has ended."""

import time

from sqlalchemy import select

from server.database import Db
from server.jobs.doorbell import LOOK_SECONDS
from server.jobs.models import UNFINISHED
from server.submissions.models import Submission

MAX_WAIT_SECONDS = 60
MAX_WAITERS = 128


def wait_until_ended(db: Db, submission: Submission, seconds: float) -> None:
    """It holds no connection meanwhile, and returns early when the server needs its thread."""
    site = db.site
    if seconds <= 0 or site.doorbell.waiter_count >= MAX_WAITERS:
        return
    deadline = time.monotonic() + min(seconds, MAX_WAIT_SECONDS)
    status = select(Submission.status).where(Submission.id == submission.id)
    with site.doorbell.listening_for_end(submission.id) as rung:
        while not site.threads_run_short() and (left := deadline - time.monotonic()) > 0:
            db.release()
            has_ended = db.scalar(status) not in UNFINISHED
            db.release()
            if has_ended or rung.wait(min(left, LOOK_SECONDS)):
                return
