"""Choosing a final entry, and the reveal that freezes them."""

from sqlalchemy import and_, delete, exists, func, or_, select
from sqlalchemy.orm import aliased

from server import clock
from server.accounts.models import Team
from server.audit import services as audit
from server.competition import schedule
from server.competition.models import Phase
from server.database import Db
from server.errors import Denied
from server.jobs.models import UNFINISHED, Job
from server.leaderboard import entries
from server.leaderboard.models import FinalEntry
from server.submissions.models import OUR_FAULT, Evaluation, Submission


def final_entry_of(db: Db, phase: Phase, team: Team) -> tuple[int | None, bool]:
    """The submission that stands for a team now, and whether the team chose it."""
    entry = entries.final_entries(db, phase, entries.candidates(db, phase, team.id)).get(team.id)
    if entry is None:
        return None, False
    recorded = db.get(FinalEntry, (phase.id, team.id))
    return entry.submission_id, bool(
        recorded and recorded.is_chosen and recorded.submission_id == entry.submission_id
    )


def choose(db: Db, phase: Phase, team: Team, submission: Submission | None) -> None:
    """None goes back to the best public entry."""
    with db.writing():
        schedule.require_open(phase, team, clock.now())
        db.execute(delete(FinalEntry).where(FinalEntry.phase_id == phase.id, FinalEntry.team_id == team.id))
        phase.touch()
        if submission is None:
            return
        if submission.id not in {entry.submission_id for entry in entries.candidates(db, phase, team.id)}:
            message = (
                f"A final entry is one of your scored submissions to phase {phase.slug}, not disqualified."
            )
            raise Denied(409, "not_eligible", message)
        db.add(FinalEntry(phase_id=phase.id, team_id=team.id, submission_id=submission.id, is_chosen=True))


def reveal(db: Db, phase: Phase, actor: str) -> None:
    with db.writing():
        if obstacle := obstacle_to_reveal(db, phase):
            raise Denied(409, "cannot_reveal", obstacle)
        finals = entries.all_final_entries(db, phase)
        choices = {row.team_id: row for row in db.scalars(select(FinalEntry).filter_by(phase_id=phase.id))}
        for team_id, entry in finals.items():
            record = choices.get(team_id) or FinalEntry(phase_id=phase.id, team_id=team_id)
            if record.submission_id != entry.submission_id:
                record.submission_id, record.is_chosen = entry.submission_id, False
                db.add(record)
        phase.revealed_at = clock.now()
        phase.touch()
        frozen = sorted(entry.submission_id for entry in finals.values())
        audit.record(db, actor, "revealed", phase.slug, final_entries=frozen)


def obstacle_to_reveal(db: Db, phase: Phase) -> str | None:
    if phase.revealed_at:
        return f"Phase {phase.slug} was revealed at {clock.spell(phase.revealed_at)}."
    for sibling in db.scalars(select(Phase).where(Phase.split_id == phase.split_id).order_by(Phase.position)):
        subject = f"Phase {sibling.slug}" if sibling is phase else f"Phase {sibling.slug}, on the same split,"
        closes = schedule.last_deadline(sibling)
        if closes is None:
            return f"{subject} never closes. Set its `closes` in competition.toml, and reveal after that."
        if closes >= clock.now():
            late = "" if closes == sibling.rules.closes else " for a team with an extension"
            return f"{subject} is open until {clock.spell(closes)}{late}. Reveal once it has closed."
        if trouble := missing_scores(db, sibling):
            return f"{subject} {trouble}"
    return None


def missing_scores(db: Db, phase: Phase) -> str | None:
    """The rest of a sentence on the phase, if an entry could be left out through no fault of its team."""
    jobs = select(func.count()).select_from(Job).join(Job.submission)
    if waiting := db.scalar(jobs.where(Submission.phase_id == phase.id, Job.state.in_(UNFINISHED))):
        return f"has entries that are still being scored ({waiting:,} jobs). Wait until they have ended."
    if phase.pending_round:
        return "has a re-score that failed for some entries. Retry or disqualify them first."
    if owed := _owed_a_score(db, phase):
        numbers = ", ".join(map(str, owed[:10])) + (" and more" if owed[10:] else "")
        return (
            f"has submissions that failed on our side, and would be left out for good: {numbers}. "
            "Retry or disqualify them first, at /organizer."
        )
    return None


def _owed_a_score(db: Db, phase: Phase) -> list[int]:
    """A team that was told of our fault and has entered again is owed nothing."""
    later = aliased(Submission)
    has_entered_again = exists().where(
        later.phase_id == phase.id,
        later.team_id == Submission.team_id,
        later.status == "scored",
        later.id > Submission.id,
        later.received_at >= Submission.ended_at,
    )
    failed = select(Evaluation.submission_id).where(
        Evaluation.round_id == phase.shown_round.id, Evaluation.state == "failed"
    )
    is_owed = and_(Submission.status == "scored", Submission.id.in_(failed))
    if not phase.revealed_at:
        is_owed = or_(is_owed, and_(Submission.error_code == OUR_FAULT, ~has_entered_again))
    standing = select(Submission.id).where(
        Submission.phase_id == phase.id,
        Submission.team_id.is_not(None),
        Submission.disqualified_for.is_(None),
    )
    return list(db.scalars(standing.where(is_owed).order_by(Submission.id)))
