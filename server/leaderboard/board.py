"""A phase's board: built once for each revision, and sorted on request."""

import itertools
import statistics
from collections.abc import Iterable
from datetime import datetime
from typing import Literal, NamedTuple

import msgspec
from sqlalchemy import select
from sqlalchemy.orm import undefer

from evaluator.budget.verdict import Budget
from evaluator.published import PUBLISHED, PublishedRow
from evaluator.resampling import Resamples, paired_interval
from evaluator.scorecard_types import ClassScores, Intervals, Scores
from evaluator.text import quoted
from server.accounts.viewer import Viewer
from server.competition.models import Phase
from server.database import Db
from server.errors import Denied, NotFound
from server.leaderboard import entries, ranking
from server.leaderboard.ranking import Candidate
from server.leaderboard.scored import Scored
from server.submissions.models import Part, Result, Submission
from server.submissions.services import budget_in, visible_parts


class Row(Scored, msgspec.Struct, frozen=True, kw_only=True):
    rank: int | None = None
    """By the column that the board is sorted by. None for a reference or a published row."""
    team: str
    kind: Literal["team", "reference", "published"]
    summary: Scores
    intervals: Intervals
    classes: dict[str, ClassScores]
    submission: int | None = None
    received_at: datetime | None = None
    budget: Budget | None = None
    note: str | None = None
    tied_with_next: bool = False
    """The paired resamples cannot tell it from the team below."""
    public_rank: int | None = None
    move: int | None = None
    """On the private board: places gained from the public one."""


class Board(msgspec.Struct, frozen=True, kw_only=True):
    phase: str
    part: Part
    metric: str
    class_name: str | None = msgspec.field(name="class")
    fits_only: bool
    classes: tuple[str, ...]
    split_version: str
    floor: Scores | None
    """What an empty file earns."""
    rows: list[Row]
    references: list[Row]
    """Unranked: the organizers' reference models, and figures that others have published."""


class View(NamedTuple):
    part: Part
    metric: str
    class_name: str | None = None
    fits_only: bool = False


class Standing(NamedTuple):
    team_id: int | None
    row: Row
    resamples: Resamples


def choose_view(
    phase: Phase,
    viewer: Viewer,
    *,
    part: str | None = None,
    metric: str | None = None,
    class_name: str | None = None,
    fits_only: bool = False,
) -> View:
    """Checks what was asked for. The private board is the default once it is revealed."""
    parts = visible_parts(phase, viewer)
    shown = next((known for known in parts if known == part), None) if part else None
    if part and shown is None:
        raise NotFound(f"Phase {phase.slug} shows no {quoted(part)} board. Choose from: {', '.join(parts)}.")
    metrics = [known.key for known in phase.track.metrics]
    return View(
        shown or (parts[-1] if phase.revealed_at else "public"),
        _one_of(metric, metrics, "metric") or phase.rules.metric,
        _one_of(class_name, list(phase.shown_round.basis.classes), "class"),
        fits_only and phase.profile is not None,
    )


def _one_of(word: str | None, choices: list[str], parameter: str) -> str | None:
    found = next((choice for choice in choices if word and choice.casefold() == word.casefold()), None)
    if word and found is None:
        message = f"There is no {parameter} {quoted(word)} here. Choose from: {', '.join(choices)}."
        raise Denied(400, f"unknown_{parameter}", message)
    return found


def board(db: Db, phase: Phase, view: View) -> Board:
    key = ("board", phase.cache_key, view)
    return db.site.cache.get(key, phase.revision, lambda: _board(db, phase, view))


def standings(db: Db, phase: Phase, part: Part, *, fits_only: bool = False) -> list[Standing]:
    """Unsorted, with the reference rows: the best entries in public, and the final ones in private."""
    key = ("standings", phase.cache_key, part, fits_only)
    return db.site.cache.get(key, phase.revision, lambda: _standings(db, phase, part, fits_only))


def _standings(db: Db, phase: Phase, part: Part, fits_only: bool) -> list[Standing]:
    def allowed(entry: Candidate) -> bool:
        return not fits_only or entries.fits(phase, entry)

    scored = entries.contenders(db, phase)
    if fits_only or (part == "private" and entries.budget_picks_finals(phase)):
        scored = entries.with_best_that_fit(db, phase, scored)
    if part == "private":
        teams = entries.final_entries(db, phase, scored)
    else:
        teams = ranking.best_of_each_team(scored, allowed)
    return load_standings(
        db, phase, part, filter(allowed, [*teams.values(), *ranking.latest_references(scored)])
    )


def load_standings(db: Db, phase: Phase, part: Part, chosen: Iterable[Candidate]) -> list[Standing]:
    by_evaluation = {entry.evaluation_id: entry for entry in chosen}
    results = db.scalars(
        select(Result)
        .where(Result.evaluation_id.in_(by_evaluation), Result.part == part)
        .options(undefer(Result.resamples))
    )
    ids = [entry.submission_id for entry in by_evaluation.values()]
    submissions = {row.id: row for row in db.scalars(select(Submission).where(Submission.id.in_(ids)))}
    found = []
    for result in results:
        entry = by_evaluation[result.evaluation_id]
        submission = submissions[entry.submission_id]
        has_budget = phase.profile or entry.measurement
        row = Row(
            team=submission.entrant,
            kind="team" if entry.team_id else "reference",
            summary=result.headline.summary,
            intervals=result.headline.intervals,
            classes=result.headline.classes,
            submission=submission.id,
            received_at=submission.received_at,
            budget=budget_in(phase, entry.measurement, entry.robot_ms).coarse() if has_budget else None,
            note=submission.reference_note,
        )
        found.append(Standing(entry.team_id, row, Resamples.from_bytes(result.resamples)))
    return found


def in_order(unsorted: Iterable[Standing], metric: str, class_name: str | None = None) -> list[Standing]:
    def key(standing: Standing) -> tuple[object, ...]:
        row = standing.row
        assert row.received_at and row.submission
        return ranking.order_key(row.score(metric, class_name), row.received_at, row.submission)

    return sorted(unsorted, key=key)


def difference(
    a: Standing, b: Standing, metric: str, class_name: str | None = None
) -> tuple[float, float] | None:
    """The 95% interval of a's score less b's, from the resamples that they share."""
    first, second = a.row.score(metric, class_name), b.row.score(metric, class_name)
    if first is None or second is None:
        return None
    return paired_interval(a.resamples, b.resamples, first - second, metric, class_name)


def cannot_tell_apart(a: Standing, b: Standing, metric: str, class_name: str | None = None) -> bool:
    interval = difference(a, b, metric, class_name)
    return interval is not None and interval[0] <= 0 <= interval[1]


def _board(db: Db, phase: Phase, view: View) -> Board:
    def ranked(part: Part) -> list[Standing]:
        return in_order(standings(db, phase, part, fits_only=view.fits_only), view.metric, view.class_name)

    everyone = ranked(view.part)
    teams = [standing for standing in everyone if standing.team_id]
    public = (
        [standing.team_id for standing in ranked("public") if standing.team_id]
        if view.part == "private"
        else []
    )
    public_ranks: dict[int | None, int] = {team_id: rank for rank, team_id in enumerate(public, 1)}
    rows = []
    for rank, (standing, below) in enumerate(itertools.zip_longest(teams, teams[1:]), 1):
        public_rank = public_ranks.get(standing.team_id)
        rows.append(
            msgspec.structs.replace(
                standing.row,
                rank=rank,
                tied_with_next=bool(
                    below and cannot_tell_apart(standing, below, view.metric, view.class_name)
                ),
                public_rank=public_rank,
                move=public_rank and public_rank - rank,
            )
        )
    shown = phase.shown_round
    published = () if view.fits_only else PUBLISHED.get(phase.rules.published_baselines or "", ())
    return Board(
        phase=phase.slug,
        part=view.part,
        metric=view.metric,
        class_name=view.class_name,
        fits_only=view.fits_only,
        classes=shown.basis.classes,
        split_version=shown.version.content_hash,
        floor=(shown.floors or {}).get(view.part),
        rows=rows,
        references=[standing.row for standing in everyone if not standing.team_id]
        + [_published_row(phase, row) for row in published],
    )


def _published_row(phase: Phase, published: PublishedRow) -> Row:
    metrics = [metric.key for metric in phase.track.metrics]
    classes = {
        name: published.classes[name] for name in phase.shown_round.basis.classes if name in published.classes
    }
    columns = {
        metric: [scores[metric] for scores in classes.values() if metric in scores] for metric in metrics
    }
    return Row(
        team=published.name,
        kind="published",
        summary={metric: statistics.fmean(values) if values else None for metric, values in columns.items()},
        intervals={},
        classes={
            name: {metric: scores.get(metric) for metric in metrics} for name, scores in classes.items()
        },
        note=f"As published, not run here: {published.source}",
    )
