"""Filling a competition with many submissions, and counting the queries that it then takes."""

import contextlib
import random
from collections.abc import Iterator

from sqlalchemy import Engine, event, insert, select

from server.submissions.models import Evaluation, Result, Submission
from tests.support.server import Cup

TEAMS, ENTRIES_EACH = 200, 100


def _copy_of(record: object, **changes: object) -> dict[str, object]:
    names = type(record).__mapper__.column_attrs.keys()
    return {name: getattr(record, name) for name in names if name != "id"} | changes


def fill(cup: Cup, team_ids: range, like: int = 1) -> None:
    """Copies of the scored submission `like`, with made-up scores. Only each team's best has a scorecard."""
    rng = random.Random(0)
    with cup.site.db() as db, db.writing():
        real = db.scalars(select(Evaluation).where(Evaluation.submission_id == like)).one()
        results = db.scalars(select(Result).where(Result.evaluation_id == real.id)).all()
        rows = [_copy_of(real.submission, team_id=team) for team in team_ids] * ENTRIES_EACH
        ids = db.scalars(
            insert(Submission).returning(Submission.id, sort_by_parameter_order=True), rows
        ).all()
        rows = []
        for number, submission_id in enumerate(ids):
            is_best = number < len(team_ids)
            factor = rng.uniform(0.8, 0.9) if is_best else rng.uniform(0.1, 0.8)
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
                (whole if number < len(team_ids) else bare) | {"evaluation_id": each}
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
