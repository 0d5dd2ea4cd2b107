"""What a board's page shows beyond the figures themselves."""

from collections.abc import Callable
from typing import NamedTuple

from markupsafe import Markup

from evaluator.budget.verdict import Budget
from server.competition.models import Round
from server.leaderboard.board import Board, Row
from templates import charts


class Drawn(NamedTuple):
    head: Markup
    teams: list[tuple[str, Markup]]
    """Each team's name and the cells of its row."""
    unranked: Markup
    notes: list[tuple[str, str]]
    """Where the unranked rows come from."""
    charts: Markup
    has_costs: bool


class CostChart(NamedTuple):
    scatter: charts.Scatter
    limit: float | None


def best_scores(board: Board) -> dict[str | None, float]:
    """By column, among the teams. A column in which none has scored has no best."""
    return {
        name: best
        for name in (None, *board.classes)
        if (best := max((row.score(board.metric, name) or 0 for row in board.rows), default=0))
    }


def unranked_rows(board: Board, round_: Round) -> list[Row]:
    """The references and, where the board's metric gives one anything, an empty file."""
    if not (board.floor and board.floor.get(board.metric)):
        return board.references
    by_class = (round_.class_floors or {}).get(board.part, {})
    floor = Row(
        team="An empty file",
        kind="reference",
        summary=board.floor,
        intervals={},
        classes={name: dict(scores) for name, scores in by_class.items()},
        note="The floor of this metric: what it gives for predicting nothing.",
    )
    return [*board.references, floor]


def ranking_axis(board: Board, unranked: list[Row]) -> charts.Axis:
    """It spans the column that the board is sorted by."""
    column = board.metric, board.class_name
    return charts.fraction_axis(
        value
        for row in (*board.rows, *unranked)
        for value in (row.score(*column), *(row.interval(*column) or ()))
        if value is not None
    )


def cost_chart(
    board: Board,
    cost_of: Callable[[Budget], float | None],
    spell: Callable[[float], str],
    limit: float | None,
) -> CostChart | None:
    marks = [
        charts.Mark(row.team, cost, score, row.kind != "team")
        for row in (*board.rows, *board.references)
        if (cost := row.budget and cost_of(row.budget))
        and (score := row.score(board.metric, board.class_name)) is not None
    ]
    if not marks:
        return None
    costs = [mark.x for mark in marks] + ([limit] if limit else [])
    return CostChart(charts.Scatter.of(marks, charts.cost_axis(costs, spell)), limit)
