"""A submission as its team sees it, in the API and on its page."""

from datetime import datetime
from typing import Self

import msgspec

from evaluator.budget.verdict import Budget
from evaluator.sandbox.kinds import Kind
from evaluator.scorecard_types import Scorecard
from server.accounts.viewer import Viewer
from server.database import Db
from server.errors import Problem
from server.jobs import health
from server.submissions import services
from server.submissions.models import Part, Status, Submission


class SubmissionBrief(msgspec.Struct, kw_only=True):
    id: int
    phase: str
    team: str
    kind: Kind
    file_name: str
    sha256: str
    classes: str | None
    received_at: datetime
    status: Status
    error: Problem | None
    counts_against_quota: bool
    disqualified_for: str | None

    @classmethod
    def of(cls, submission: Submission) -> Self:
        code = submission.error_code
        return cls(
            id=submission.id,
            phase=submission.phase.slug,
            team=submission.entrant,
            kind=submission.kind,
            file_name=submission.file_name,
            sha256=submission.file_hash,
            classes=submission.classes,
            received_at=submission.received_at,
            status=submission.status,
            error=Problem(code, submission.error_message or "") if code else None,
            counts_against_quota=submission.is_charged,
            disqualified_for=submission.disqualified_for,
        )


class SubmissionOut(SubmissionBrief, kw_only=True):
    url: str
    scores: dict[Part, Scorecard] | None
    """A scorecard for each part that may be seen, once it is scored."""
    budget: Budget | None
    practice_log: str | None
    delay: str | None
    """Why it is not moving, while no worker can take it."""


def present(db: Db, submission: Submission, viewer: Viewer, url: str) -> SubmissionOut:
    results = services.results_of(db, submission, viewer) if submission.status == "scored" else {}
    budget, run = services.budget_of(submission), submission.run
    return SubmissionOut(
        **msgspec.structs.asdict(SubmissionBrief.of(submission)),
        url=url,
        scores={part: msgspec.json.decode(result.scorecard) for part, result in results.items()} or None,
        budget=budget and budget.coarse(),
        practice_log=run.practice_log if run else None,
        delay=_delay(db, submission),
    )


def _delay(db: Db, submission: Submission) -> str | None:
    if submission.has_ended:
        return None
    queues = {job.queue for job in submission.jobs if job.state == "queued"}
    if not any(health.is_unattended(db, queue) for queue in queues):
        return None
    return (
        "No worker that can take it is running. It keeps the time at which it arrived, and starts when "
        "one is back. If that takes long, tell the organizers."
    )
