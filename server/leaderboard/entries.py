"""Which entry stands for each team."""

from sqlalchemy import select
from sqlalchemy.orm import aliased

from server.competition.models import Phase
from server.database import Db
from server.leaderboard import ranking
from server.leaderboard.models import FinalEntry
from server.leaderboard.ranking import Candidate
from server.submissions.models import Evaluation, Run, Submission
from server.submissions.services import budget_in


def candidates(db: Db, phase: Phase, team_id: int | None = None) -> list[Candidate]:
    run = aliased(Run, flat=True)
    query = (
        select(
            Submission.id,
            Evaluation.id,
            Submission.team_id,
            Submission.reference_name,
            Submission.received_at,
            Evaluation.public_summary,
            run.measurement,
            Submission.robot_ms,
        )
        .select_from(Evaluation)
        .join(Evaluation.submission)
        .outerjoin(run, run.submission_id == Submission.id)
        .where(Evaluation.round_id == phase.shown_round.id, Evaluation.state == "done")
        .where(Submission.status == "scored", Submission.disqualified_for.is_(None))
    )
    if team_id is not None:
        query = query.where(Submission.team_id == team_id)
    metric = phase.rules.metric
    return [
        Candidate(
            submission, evaluation, team, reference, at, (summary or {}).get(metric), measurement, robot_ms
        )
        for submission, evaluation, team, reference, at, summary, measurement, robot_ms in db.execute(query)
    ]


def fits(phase: Phase, entry: Candidate) -> bool:
    return budget_in(phase, entry.measurement, entry.robot_ms).stands


def final_entries(db: Db, phase: Phase, entries: list[Candidate]) -> dict[int, Candidate]:
    """By team: its own choice, or else its best public entry that fits the budget.

    A team with none that fits keeps its best, so that a report can say by how much it missed.
    From the reveal on, only what was frozen then counts.
    """
    recorded = set(db.scalars(select(FinalEntry.submission_id).where(FinalEntry.phase_id == phase.id)))
    chosen = ranking.best_of_each_team(entry for entry in entries if entry.submission_id in recorded)
    if phase.revealed_at:
        return chosen
    fitting = ranking.best_of_each_team(entries, lambda entry: fits(phase, entry)) if phase.profile else {}
    return ranking.best_of_each_team(entries) | fitting | chosen
