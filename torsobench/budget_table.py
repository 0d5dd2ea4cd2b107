"""A budget, for the terminal."""

from rich.console import Console
from rich.table import Table
from rich.text import Text

from evaluator.budget.flop_count import format_flops
from evaluator.budget.verdict import Budget

_STYLES = {"pass": "bold green", "borderline": "bold yellow", "fail": "bold red", "unmeasured": "bold"}


def print_budget(budget: Budget) -> None:
    table = Table.grid(padding=(0, 2))
    if budget.flops is not None:
        table.add_row("Cost of a frame", f"{format_flops(budget.flops)}, {budget.flops_basis}")
    table.add_row(
        "Time here", f"{budget.median_ms:,.3f} ms median, {budget.p95_ms:,.3f} ms 95th percentile, measured"
    )
    if budget.cpu_ms is not None:
        table.add_row("CPU time here", f"{budget.cpu_ms:,.3f} ms a frame, measured")
    if budget.robot_ms is not None:
        table.add_row(
            "Time on the robot",
            f"{budget.robot_ms:,.1f} ms, {budget.robot_ms_basis} at {budget.slowdown:.3g}× this machine's",
        )
    table.add_row("Verdict", Text(budget.verdict, _STYLES[budget.verdict]))
    for reason in budget.reasons:
        table.add_row("", Text(reason))
    console = Console(highlight=False)
    console.print()
    console.print(table)
