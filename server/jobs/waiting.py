"""Holds a request until its submission has ended."""

import time

from server.database import Db
from server.submissions.models import Submission

MAX_WAIT_SECONDS = 60


def wait_until_ended(db: Db, submission: Submission, seconds: float) -> None:
    deadline = time.monotonic() + min(seconds, MAX_WAIT_SECONDS)
    while not submission.has_ended and time.monotonic() < deadline:
        db.release()
        time.sleep(0.05)
