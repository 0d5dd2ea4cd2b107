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
    if budget.median_ms is not None and budget.p95_ms is not None:
        times = f"{_ms(budget.median_ms)} median, {_ms(budget.p95_ms)} 95th percentile, measured"
        table.add_row("Time of a frame", times)
    if budget.cpu_ms is not None:
        table.add_row("CPU time of a frame", f"{_ms(budget.cpu_ms)}, measured")
    if budget.robot_ms is not None:
        scaled = (
            f" at {budget.slowdown:.3g}× the time measured" if budget.robot_ms_basis == "estimated" else ""
        )
        table.add_row("Time on the robot", f"{_ms(budget.robot_ms)}, {budget.robot_ms_basis}{scaled}")
    table.add_row("Verdict", Text(budget.verdict, _STYLES[budget.verdict]))
    for reason in budget.reasons:
        table.add_row("", Text(reason))
    console = Console(highlight=False)
    console.print()
    console.print(table)


def _ms(value: float) -> str:
    """Without trailing zeros, which would feign precision in the server's rounded figures."""
    return f"{float(f'{value:.3g}'):,g} ms"
