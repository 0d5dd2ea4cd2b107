"""Starting a round: the first of a phase, or a re-score."""

from sqlalchemy import select

from server import clock
from server.audit import services as audit
from server.competition.models import Basis, Phase, Round, SplitVersion
from server.database import Db
from server.jobs.models import UNFINISHED
from server.submissions import lifecycle
from server.submissions.models import Evaluation, Submission


def rescore(db: Db, phase: Phase, actor: str) -> None:
    with db.writing():
        latest = phase.rounds[-1]
        start_round(db, phase, latest.version, latest.basis)
        audit.record(db, actor, "re-scored", phase.slug)


def start_round(db: Db, phase: Phase, version: SplitVersion, basis: Basis) -> None:
    if not phase.rounds:
        phase.rounds.append(Round(version=version, basis=basis, shown_at=clock.now()))
        return
    if overtaken := phase.pending_round:
        lifecycle.abandon(db, overtaken)
    shown = phase.shown_round
    round_ = Round(version=version, basis=basis)
    phase.rounds.append(round_)
    phase.touch()
    # A model that is still in the sandbox joins the new round when its run ends.
    entries = select(Submission.id).where(Submission.phase_id == phase.id, Submission.status == "scored")
    on_their_way = select(Evaluation.submission_id).where(
        Evaluation.round_id == shown.id, Evaluation.state.in_(UNFINISHED)
    )
    lifecycle.enqueue_rescores(db, sorted({*db.scalars(entries), *db.scalars(on_their_way)}), round_)
    lifecycle.advance_round(db, phase)
