"""Filling a competition with many submissions, and counting the queries that it then takes."""

import contextlib
import random
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import msgspec
from sqlalchemy import Engine, event, insert, select

from server import clock
from server.accounts import credentials
from server.accounts.teams import add_team
from server.site import Site
from server.submissions.models import Evaluation, Result, Run, Submission
from tests.support import people, routes
from tests.support import season as seasons
from tests.support.labels import make_labels
from tests.support.season import Season
from tests.support.server import Cup

TEAMS, ENTRIES_EACH = 200, 100
_CLOSES = datetime(2020, 6, 1, tzinfo=UTC)
"""In the past, so that other processes find the phase closed."""


class Size(NamedTuple):
    teams: int
    images: int

    def __str__(self) -> str:
        entries = self.teams * ENTRIES_EACH if self.teams > 2 else routes.QUEUED
        return f"{self.teams} teams, {entries:,} submissions, {self.images:,} images"


@contextlib.contextmanager
def open_season(site: Site, folder: Path, size: Size) -> Iterator[Season]:
    """The tests' synthetic season, with passwords hashed in earnest. Its rules are in competition.toml."""

    def travel(to: datetime) -> None:
        clock.now.return_value = to

    def labels(count: int = size.images, seed: int = 0) -> dict:
        return make_labels(count, seed)

    rules = seasons.RULES.replace(seasons.CLOSES.isoformat(), _CLOSES.isoformat())
    rules = "open_registration = true" + rules.replace("daily_limit = 20", "daily_limit = 1000")
    (folder / "competition.toml").write_text(rules)
    with (
        patch.object(clock, "now"),
        patch.object(people, "QUICK_HASH", credentials.HASH_METHOD),
        patch.multiple(seasons, CLOSES=_CLOSES, make_labels=labels),
    ):
        season = Season(Cup(site, folder), travel, rules)
        if size.teams > 2:
            # Of its own teams only the first gets copies: routes count on the others' entries as they are.
            with site.db() as db:
                further = [
                    add_team(db, f"Team {number}", "a benchmark").id for number in range(1, size.teams)
                ]
            fill(season.cup, [1, *further], like=routes.BEST)
        yield season


def _copy_of(record: object, **changes: object) -> dict[str, object]:
    names = type(record).__mapper__.column_attrs.keys()
    return {name: getattr(record, name) for name in names if name != "id"} | changes


def fill(cup: Cup, team_ids: Sequence[int], like: int = 1) -> None:
    """Copies of the scored submission `like`, with made-up scores. Only each team's best two have figures.

    If it is a model, the best of every third team is too slow for the robot.
    """
    rng = random.Random(0)
    with cup.site.db() as db, db.writing():
        real = db.scalars(select(Evaluation).where(Evaluation.submission_id == like)).one()
        results = db.scalars(select(Result).where(Result.evaluation_id == real.id)).all()
        rows = [_copy_of(real.submission, team_id=team) for team in team_ids] * ENTRIES_EACH
        ids = db.scalars(
            insert(Submission).returning(Submission.id, sort_by_parameter_order=True), rows
        ).all()
        if run := real.submission.run:
            slow = {"measurement": msgspec.structs.replace(run.measurement, p95_ms=1000)}
            too_slow = set(ids[: len(team_ids) : 3])
            rows = [_copy_of(run, submission_id=each, **slow if each in too_slow else {}) for each in ids]
            db.execute(insert(Run), rows)
        rows = []
        for number, submission_id in enumerate(ids):
            place = number // len(team_ids)
            is_best = place < 2
            factor = rng.uniform(0.8, 0.9) - place / 10 if is_best else rng.uniform(0.1, 0.7)
            changes = {
                "submission_id": submission_id,
                "public_summary": {metric: value * factor for metric, value in real.public_summary.items()},
                "fingerprint": rng.randbytes(len(real.fingerprint)) if is_best else None,
            }
            rows.append(_copy_of(real, **changes))
        ids = db.scalars(
            insert(Evaluation).returning(Evaluation.id, sort_by_parameter_order=True), rows
        ).all()
        for result in results:
            whole, bare = _copy_of(result), _copy_of(result, scorecard=b"", resamples=b"")
            rows = [
                (whole if number < 2 * len(team_ids) else bare) | {"evaluation_id": each}
                for number, each in enumerate(ids)
            ]
            db.execute(insert(Result), rows)
        real.submission.phase.touch()


@contextlib.contextmanager
def counting_queries() -> Iterator[list[str]]:
    statements = []

    def count(*arguments: object) -> None:
        statements.append(arguments[2])

    event.listen(Engine, "before_cursor_execute", count)
    try:
        yield statements
    finally:
        event.remove(Engine, "before_cursor_execute", count)
