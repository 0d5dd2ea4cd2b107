"""Every change of a submission's status. All of it happens inside `Db.writing()`."""

from functools import partial

from sqlalchemy import and_, delete, exists, insert, or_, select

from server import clock
from server.competition.models import Phase, Round
from server.database import Db
from server.jobs import doorbell
from server.jobs.models import PREDICTIONS_QUEUE, UNFINISHED, Job, JobState, models_queue
from server.submissions.models import OUR_FAULT, Evaluation, Result, Run, Status, Submission


def start(db: Db, submission: Submission) -> None:
    if submission.kind == "predictions":
        queue_evaluations(db, submission)
    else:
        enqueue(db, Run(submission=submission, queue=models_queue(submission.phase.rules.profile)))


def queue_evaluations(db: Db, submission: Submission) -> None:
    """During a re-score, an entry is scored for the board to come and then for the one that is shown.

    In that order it is ready for the switch by the time it counts, so no stream of uploads puts that off.
    """
    phase = submission.phase
    for round_ in filter(None, (phase.pending_round, phase.shown_round)):
        if earlier := submission.evaluation_in(round_):
            _reset(db, earlier)
        else:
            enqueue(db, Evaluation(submission_id=submission.id, round=round_, queue=PREDICTIONS_QUEUE))


def enqueue(db: Db, job: Job) -> None:
    db.add(job)
    db.flush()
    db.after_commit(partial(doorbell.ring_for_job, db.site, job.queue, job.id))


def enqueue_rescores(db: Db, submission_ids: list[int], round_: Round) -> None:
    """In bulk: on SQLite the ORM takes a statement for each job, while uploads wait for the writer's lock."""
    if not submission_ids:
        return
    db.flush()
    jobs, evaluations = (Job.metadata.tables[record.__tablename__] for record in (Job, Evaluation))
    common = {"kind": "evaluation", "queue": PREDICTIONS_QUEUE, "is_rescore": True}
    rows = [common | {"submission_id": submission_id} for submission_id in submission_ids]
    job_ids = db.scalars(insert(jobs).returning(jobs.c.id), rows).all()
    db.execute(insert(evaluations), [{"id": job_id, "round_id": round_.id} for job_id in job_ids])
    enqueue(db, db.get_one(Evaluation, min(job_ids)))


def job_started(job: Job) -> None:
    if job.submission.status == "queued":
        job.submission.status = "running"


def requeue(db: Db, job: Job) -> None:
    job.state, job.worker, job.lease_until = "queued", None, None
    enqueue(db, job)


def restart(db: Db, job: Job) -> None:
    submission = job.submission
    if submission.status == "scored":
        _reset(db, job)
        return
    submission.status, submission.ended_at = "queued", None
    submission.error_code = submission.error_message = None
    if isinstance(job, Run):
        _reset(db, job)
    else:
        queue_evaluations(db, submission)


def _reset(db: Db, job: Job) -> None:
    if isinstance(job, Evaluation):
        db.execute(delete(Result).where(Result.evaluation_id == job.id))
        job.public_summary = None
    job.faults, job.not_before, job.ended_at = 0, None, None
    requeue(db, job)


def run_finished(db: Db, run: Run) -> None:
    _end_job(run, "done")
    queue_evaluations(db, run.submission)


def evaluation_finished(db: Db, evaluation: Evaluation) -> None:
    _end_job(evaluation, "done")
    submission = evaluation.submission
    if _decides_status(evaluation):
        _end(db, submission, "scored")
    advance_round(db, submission.phase)


def reject(db: Db, job: Job, code: str, message: str) -> None:
    """A bad file, or a model that failed in practice. It costs nothing."""
    _fail(db, job, "rejected", code, message, is_charged=False)


def fail_on_hidden_images(db: Db, job: Job, code: str, message: str) -> None:
    """It counts against the quota: failing on purpose would be a free way to ask about the images."""
    _fail(db, job, "failed", code, message, is_charged=True)


def give_up(db: Db, job: Job, message: str | None = None) -> None:
    message = message or "The server could not finish this submission, although it tried several times."
    message += " The fault is ours: it costs no quota, and you can send the file again."
    _fail(db, job, "failed", OUR_FAULT, message, is_charged=False)


def fail_past_limit(db: Db, job: Job, message: str) -> None:
    """A model chooses the size of its answers, so on hidden images this must be no free signal either."""
    submission, run = job.submission, job.submission.run
    has_passed_practice = run is not None and run.practice_log is not None
    if not has_passed_practice or submission.phase.split.open_labels:
        give_up(db, job, message)
        return
    unit = submission.phase.track.unit
    message += f" The model has seen hidden {unit}s, so it keeps its slot. The organizers can run it again."
    _fail(db, job, "failed", OUR_FAULT, message, is_charged=True)


def cancel(db: Db, submission: Submission, *, is_charged: bool = False) -> None:
    submission.is_charged = is_charged
    _end(db, submission, "cancelled")
    advance_round(db, submission.phase)


def _fail(db: Db, job: Job, status: Status, code: str, message: str, *, is_charged: bool) -> None:
    job.note(message)
    _end_job(job, "failed")
    submission = job.submission
    if _decides_status(job):
        submission.error_code, submission.error_message = code, message.replace("\0", "")
        submission.is_charged = is_charged
        _end(db, submission, status)
    advance_round(db, submission.phase)


def _decides_status(job: Job) -> bool:
    """A re-score never takes away a score that a team already has."""
    if job.submission.has_ended:
        return False
    return not isinstance(job, Evaluation) or job.round is job.submission.phase.shown_round


def _end_job(job: Job, state: JobState) -> None:
    job.state, job.ended_at, job.lease_until = state, clock.now(), None


def _end(db: Db, submission: Submission, status: Status) -> None:
    submission.status, submission.ended_at = status, clock.now()
    if status == "scored":
        submission.phase.touch()
    else:
        for job in submission.jobs:
            if job.state in UNFINISHED:
                _end_job(job, "cancelled")
    db.after_commit(partial(doorbell.ring_for_end, db.site, submission.id))


def advance_round(db: Db, phase: Phase) -> None:
    """Switches the board to the re-score once every scored entry has its new scores.

    An entry that was scored before and fails now holds the switch, until organizers mend it or disqualify it.
    """
    pending = phase.pending_round
    if pending is None:
        return
    is_lost = and_(Evaluation.state == "failed", Submission.disqualified_for.is_(None))
    awaited = (
        select(Evaluation.id)
        .join(Evaluation.submission)
        .where(Evaluation.round_id == pending.id, Submission.status == "scored")
        .where(or_(Evaluation.state.in_(UNFINISHED), is_lost))
    )
    if db.scalar(select(exists(awaited))):
        return
    abandon(db, phase.shown_round)
    pending.shown_at = clock.now()
    phase.touch()
    _carry_over(db, pending)


def abandon(db: Db, round_: Round) -> None:
    for evaluation in db.scalars(
        select(Evaluation).where(Evaluation.round_id == round_.id, Evaluation.state.in_(UNFINISHED))
    ).all():
        _end_job(evaluation, "cancelled")


def _carry_over(db: Db, round_: Round) -> None:
    """The round that is now shown decides the status of the entries that are on their way."""
    for evaluation in db.scalars(
        select(Evaluation)
        .join(Evaluation.submission)
        .where(Evaluation.round_id == round_.id, Submission.status.in_(UNFINISHED))
    ).all():
        evaluation.is_rescore = False
        if evaluation.state == "done":
            _end(db, evaluation.submission, "scored")
        elif evaluation.state == "failed":
            _reset(db, evaluation)
