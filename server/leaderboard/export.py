"""A board as CSV."""

from collections.abc import Iterator, Sequence

from server.leaderboard.board import Board, Row
from server.spreadsheet import write_csv

BUDGET_COLUMNS = ("verdict", "flops", "flops_basis", "p95_ms", "robot_ms", "robot_ms_basis")


def board_csv(board: Board, metrics: Sequence[str]) -> bytes:
    header = ["rank", "team", "kind", "submission", "received_at", "public_rank"]
    for prefix in ("", *(f"{name}." for name in board.classes)):
        header += [f"{prefix}{metric}{end}" for metric in metrics for end in ("", ".low", ".high")]
    lines = [list(_cells(board, row, metrics)) for row in (*board.rows, *board.references)]
    return write_csv([[*header, *BUDGET_COLUMNS], *lines])


def _cells(board: Board, row: Row, metrics: Sequence[str]) -> Iterator[object]:
    received_at = row.received_at and row.received_at.isoformat()
    yield from (row.rank, row.team, row.kind, row.submission, received_at, row.public_rank)
    for class_name in (None, *board.classes):
        for metric in metrics:
            yield row.score(metric, class_name)
            yield from row.interval(metric, class_name) or (None, None)
    yield from (getattr(row.budget, column, None) for column in BUDGET_COLUMNS)
