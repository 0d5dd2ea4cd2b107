"""The rules of ranking, as pure functions."""

from collections.abc import Callable, Iterable
from datetime import datetime
from typing import NamedTuple

from evaluator.budget.verdict import Measurement


class Candidate(NamedTuple):
    """A scored submission that is not disqualified."""

    submission_id: int
    evaluation_id: int
    team_id: int | None
    reference_name: str | None
    received_at: datetime
    public_score: float | None
    measurement: Measurement | None
    robot_ms: float | None


def order_key(
    score: float | None, received_at: datetime, submission_id: int
) -> tuple[bool, float, datetime, int]:
    """Higher is better, a missing score comes last, and of two equal scores the earlier entry leads."""
    return score is None, -(score or 0), received_at, submission_id


def best_of_each_team(
    candidates: Iterable[Candidate], allowed: Callable[[Candidate], bool] = lambda _: True
) -> dict[int, Candidate]:
    """By the public score alone. The teams come in the order of the board."""
    best: dict[int, Candidate] = {}
    for entry in sorted(candidates, key=lambda c: order_key(c.public_score, c.received_at, c.submission_id)):
        if entry.team_id is not None and entry.team_id not in best and allowed(entry):
            best[entry.team_id] = entry
    return best


def latest_references(candidates: Iterable[Candidate]) -> list[Candidate]:
    in_order = sorted(candidates, key=lambda entry: entry.submission_id)
    return list({entry.reference_name: entry for entry in in_order if entry.team_id is None}.values())
