"""Finding submissions, what a viewer may see of them, and what may be done to one."""

from sqlalchemy import select
from sqlalchemy.orm import undefer

from evaluator.budget.verdict import Budget, Measurement, judge_budget
from server.accounts.models import Team
from server.accounts.viewer import Viewer
from server.audit import services as audit
from server.competition.models import Phase
from server.database import Db
from server.errors import Denied, NotFound
from server.jobs.models import UNFINISHED, Job
from server.reasons import require_reason
from server.submissions import lifecycle
from server.submissions.models import OUR_FAULT, Evaluation, Part, Result, Submission


def find_submission(db: Db, submission_id: int, viewer: Viewer) -> Submission:
    submission = db.get(Submission, submission_id)
    if submission is None or not viewer.may_see(submission.team_id):
        raise NotFound(f"Your team has no submission {submission_id}.")
    return submission


def submissions_of(db: Db, phase: Phase, team: Team) -> list[Submission]:
    """The newest first."""
    own = select(Submission).where(Submission.phase_id == phase.id, Submission.team_id == team.id)
    return list(db.scalars(own.order_by(Submission.id.desc())))


def visible_parts(phase: Phase, viewer: Viewer) -> tuple[Part, ...]:
    if phase.has_private_part and (phase.revealed_at or viewer.is_organizer):
        return ("public", "private")
    return ("public",)


def results_of(db: Db, submission: Submission, viewer: Viewer) -> dict[Part, Result]:
    """Its results in the round that the board shows, for the parts that the viewer may see."""
    phase = submission.phase
    found = db.scalars(
        select(Result)
        .join(Result.evaluation)
        .where(Evaluation.submission_id == submission.id, Evaluation.round_id == phase.shown_round.id)
        .where(Result.part.in_(visible_parts(phase, viewer)))
        .options(undefer(Result.scorecard))
        .order_by(Result.id)
    )
    return {result.part: result for result in found}


def budget_in(phase: Phase, measurement: Measurement | None, robot_ms: float | None) -> Budget:
    """With all its digits. Teams get `coarse()` of it."""
    return judge_budget(measurement, phase.profile, onnx_only=phase.rules.onnx_only, robot_ms=robot_ms)


def budget_of(submission: Submission) -> Budget | None:
    """None while a model has not been measured."""
    run = submission.run
    if run and run.measurement is None:
        return None
    return budget_in(submission.phase, run.measurement if run else None, submission.robot_ms)


def cancel(db: Db, submission: Submission) -> None:
    with db.writing():
        if submission.status == "cancelled":
            return
        if submission.status != "queued":
            message = (
                f"Submission {submission.id} is {submission.status}. Only a queued one can be cancelled."
            )
            raise Denied(409, "not_queued", message)
        lifecycle.cancel(db, submission)


def disqualify(db: Db, submission: Submission, reason: str, actor: str) -> None:
    _set_disqualified(db, submission, require_reason(reason), actor, reinstating=False)


def reinstate(db: Db, submission: Submission, reason: str, actor: str) -> None:
    _set_disqualified(db, submission, require_reason(reason), actor, reinstating=True)


def _set_disqualified(db: Db, submission: Submission, reason: str, actor: str, *, reinstating: bool) -> None:
    with db.writing():
        submission.disqualified_for = None if reinstating else reason
        submission.phase.touch()
        action = "reinstated" if reinstating else "disqualified"
        audit.record(db, actor, action, f"submission {submission.id}", team=submission.entrant, reason=reason)
        evaluation = submission.evaluation_in(submission.phase.shown_round)
        if reinstating and submission.status == "scored" and evaluation and evaluation.state == "failed":
            # The board switched without it.
            lifecycle.restart(db, evaluation)
        _stop_or_resume_run(db, submission)
        lifecycle.advance_round(db, submission.phase)


def _stop_or_resume_run(db: Db, submission: Submission) -> None:
    """A model can hold a core for hours. Unlike one that its team cancels, it keeps its slot of the quota."""
    run = submission.run
    if run is None:
        return
    if submission.disqualified_for:
        if run.state in UNFINISHED:
            lifecycle.cancel(db, submission, is_charged=True)
        return
    was_stopped = submission.status == "cancelled" and submission.is_charged
    if was_stopped and not submission.pruned_at and not submission.phase.revealed_at:
        lifecycle.restart(db, run)


def can_retry(job: Job) -> bool:
    """A job that failed by our fault, or in a re-score, and whose result would still be used."""
    submission, phase = job.submission, job.submission.phase
    if job.state != "failed":
        return False
    if submission.status == "scored":
        return isinstance(job, Evaluation) and job.round in (phase.shown_round, phase.pending_round)
    return submission.error_code == OUR_FAULT and not phase.revealed_at


def retry(db: Db, job: Job, actor: str) -> None:
    """Keeps the time at which the upload arrived, so it also mends a fault from just before the deadline."""
    with db.writing():
        if not can_retry(job):
            raise Denied(
                409, "cannot_retry", "Only a job that failed through a fault of ours can be retried."
            )
        lifecycle.restart(db, job)
        audit.record(db, actor, "retried", f"submission {job.submission_id}")
