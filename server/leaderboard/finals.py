"""Choosing a final entry, and the reveal that freezes them."""

from sqlalchemy import delete, func, select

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
from server.submissions.models import Submission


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
        finals = entries.final_entries(db, phase, entries.candidates(db, phase))
        for team_id, entry in finals.items():
            recorded = db.get(FinalEntry, (phase.id, team_id))
            if recorded is None or recorded.submission_id != entry.submission_id:
                db.merge(
                    FinalEntry(
                        phase_id=phase.id, team_id=team_id, submission_id=entry.submission_id, is_chosen=False
                    )
                )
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
            return f"{subject} is open until {clock.spell(closes)}. Reveal once it has closed."
        jobs = select(func.count()).select_from(Job).join(Job.submission)
        if waiting := db.scalar(jobs.where(Submission.phase_id == sibling.id, Job.state.in_(UNFINISHED))):
            return f"{subject} has entries that are still being scored ({waiting:,} jobs). Reveal after them."
        if sibling.pending_round:
            return f"{subject} has a re-score that failed for some entries. Retry or disqualify them first."
    return None
