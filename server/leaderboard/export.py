"""A board as CSV."""

from collections.abc import Iterator, Sequence

from server.leaderboard.board import Board, Row
from server.leaderboard.scored import Scored
from server.spreadsheet import write_csv

BUDGET_COLUMNS = ("verdict", "flops", "flops_basis", "p95_ms", "robot_ms", "robot_ms_basis")


def board_csv(board: Board, metrics: Sequence[str]) -> bytes:
    header = ["rank", "team", "kind", "submission", "received_at", "public_rank"]
    lines = [list(_cells(board, row, metrics)) for row in (*board.rows, *board.references)]
    return write_csv([[*header, *score_header(board.classes, metrics), *BUDGET_COLUMNS], *lines])


def score_header(classes: Sequence[str], metrics: Sequence[str]) -> list[str]:
    prefixes = ("", *(f"{name}." for name in classes))
    return [
        prefix + metric + end for prefix in prefixes for metric in metrics for end in ("", ".low", ".high")
    ]


def score_cells(row: Scored, classes: Sequence[str], metrics: Sequence[str]) -> Iterator[float | None]:
    for class_name in (None, *classes):
        for metric in metrics:
            yield row.score(metric, class_name)
            yield from row.interval(metric, class_name) or (None, None)


def _cells(board: Board, row: Row, metrics: Sequence[str]) -> Iterator[object]:
    received_at = row.received_at and row.received_at.isoformat()
    yield from (row.rank, row.team, row.kind, row.submission, received_at, row.public_rank)
    yield from score_cells(row, board.classes, metrics)
    yield from (getattr(row.budget, column, None) for column in BUDGET_COLUMNS)
