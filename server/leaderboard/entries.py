"""Which entry stands for each team."""

import functools

from sqlalchemy import JSON, ColumnElement, ScalarSelect, and_, cast, func, select, type_coerce
from sqlalchemy.orm import aliased

from evaluator.budget.verdict import Measurement
from server.competition.models import Phase
from server.database import Db
from server.leaderboard import ranking
from server.leaderboard.models import FinalEntry
from server.leaderboard.ranking import Candidate
from server.submissions.models import Evaluation, Run, Submission
from server.submissions.services import budget_in


def candidates(db: Db, phase: Phase, team_id: int) -> list[Candidate]:
    return _load(db, phase, Submission.team_id == team_id)


def candidate(db: Db, phase: Phase, submission_id: int) -> Candidate | None:
    return next(iter(_load(db, phase, Submission.id == submission_id)), None)


def contenders(db: Db, phase: Phase) -> list[Candidate]:
    """Each team's best entry and its choice, the references, and few others."""
    return _load(db, phase, Submission.id.in_(_rough_cut(db, phase)))


def with_best_that_fit(db: Db, phase: Phase, entries: list[Candidate]) -> list[Candidate]:
    """Adds to the `contenders` what it takes to hold each team's best entry within the budget too."""
    over = [team for team, best in ranking.best_of_each_team(entries).items() if not fits(phase, best)]
    measured = and_(Submission.team_id.in_(over), _measurement().is_not(None))
    further = _load(db, phase, measured) if over else []
    return list({entry.submission_id: entry for entry in [*entries, *further]}.values())


def _load(db: Db, phase: Phase, condition: ColumnElement[bool]) -> list[Candidate]:
    query = (
        select(
            Submission.id,
            Evaluation.id,
            Submission.team_id,
            Submission.reference_name,
            Submission.received_at,
            Evaluation.public_summary,
            _measurement(),
            Submission.robot_ms,
        )
        .select_from(Evaluation)
        .join(Evaluation.submission)
        .where(_counts(phase), condition)
    )
    metric = phase.rules.metric
    return [
        Candidate(
            submission, evaluation, team, reference, at, (summary or {}).get(metric), measurement, robot_ms
        )
        for submission, evaluation, team, reference, at, summary, measurement, robot_ms in db.execute(query)
    ]


@functools.cache
def _measurement() -> ScalarSelect[Measurement | None]:
    """For an outer join instead, SQLite would copy all runs, however few submissions are asked for."""
    run = aliased(Run, flat=True)
    return select(run.measurement).where(run.submission_id == Submission.id).limit(1).scalar_subquery()


def _counts(phase: Phase) -> ColumnElement[bool]:
    return and_(
        Evaluation.round_id == phase.shown_round.id,
        # Not its state: without statistics, PostgreSQL would walk that whole index for each submission.
        Evaluation.public_summary.is_not(None),
        Submission.status == "scored",
        Submission.disqualified_for.is_(None),
    )


def _rough_cut(db: Db, phase: Phase) -> list[int]:
    """Made in the database, which may read a score's last digit differently. `ranking` decides."""
    as_json = cast if db.site.engine.dialect.name == "postgresql" else type_coerce
    score = as_json(Evaluation.public_summary, JSON)[phase.rules.metric].as_float()
    best = func.max(score).over(partition_by=Submission.team_id)
    scored = (
        select(Submission.id, Submission.team_id, score.label("score"), best.label("best"))
        .join_from(Evaluation, Evaluation.submission)
        .where(_counts(phase))
        .subquery()
    )
    near_best = select(scored.c.id).where(
        scored.c.team_id.is_(None) | scored.c.best.is_(None) | (scored.c.score >= scored.c.best - 1e-9)
    )
    return [*db.scalars(near_best), *_recorded(db, phase)]


def _recorded(db: Db, phase: Phase) -> set[int]:
    return set(db.scalars(select(FinalEntry.submission_id).where(FinalEntry.phase_id == phase.id)))


def fits(phase: Phase, entry: Candidate) -> bool:
    return budget_in(phase, entry.measurement, entry.robot_ms).stands


def all_final_entries(db: Db, phase: Phase) -> dict[int, Candidate]:
    entries = contenders(db, phase)
    if budget_picks_finals(phase):
        entries = with_best_that_fit(db, phase, entries)
    return final_entries(db, phase, entries)


def budget_picks_finals(phase: Phase) -> bool:
    """Then a team's final entry may be any of its entries, and not only a contender."""
    return phase.profile is not None and not phase.revealed_at


def final_entries(db: Db, phase: Phase, entries: list[Candidate]) -> dict[int, Candidate]:
    """By team: its own choice, or else its best public entry that fits the budget.

    A team with none that fits keeps its best, so that a report can say by how much it missed.
    From the reveal on, only what was frozen then counts.
    """
    recorded = _recorded(db, phase)
    chosen = ranking.best_of_each_team(entry for entry in entries if entry.submission_id in recorded)
    if phase.revealed_at:
        return chosen
    fitting = ranking.best_of_each_team(entries, lambda entry: fits(phase, entry)) if phase.profile else {}
    return ranking.best_of_each_team(entries) | fitting | chosen
