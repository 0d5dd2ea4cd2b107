"""A split's statistics in the terminal."""

import numpy as np
from rich.columns import Columns
from rich.console import Console
from rich.panel import Panel
from rich.table import Table

from evaluator.splits.statistics import GRID, PER_IMAGE, Statistics
from torsobench.scorecard_table import plain_text, titled_table

_VALUES_PER_KEY = 6
_SHADES = " ░▒▓█"
_CHARACTERS = (32, 12)


def print_statistics(statistics: Statistics, unit: str) -> None:
    """What matters most comes last, where the terminal leaves it in view."""
    console = Console(highlight=False)
    panels = [_heatmap(name, grid) for name, own in statistics["classes"].items() if (grid := own["density"])]
    if panels:
        console.print("Where labels lie: how many cover each place, per image", style="bold")
        console.print(Columns(panels), "")
    console.print(_general(statistics, f"{unit.capitalize()}s"))
    console.print(_labels(statistics, unit))


def _heatmap(name: str, density: list[list[float]]) -> Panel:
    across, down = _CHARACTERS
    coarse = np.reshape(density, (down, GRID[1] // down, across, -1)).mean(axis=(1, 3))
    shades = np.round(coarse / (coarse.max() or 1) * (len(_SHADES) - 1)).astype(int)
    picture = "\n".join("".join(_SHADES[shade] for shade in row) for row in shades)
    subtitle = f"{_SHADES[-1]} {coarse.max():.3f}"
    return Panel(picture, title=plain_text(name), subtitle=subtitle, padding=0, width=across + 2)


def _general(statistics: Statistics, title: str) -> Table:
    table = titled_table(title, "", ["Metadata", "Value", title, "Share"])
    for key, counts in [("Size", statistics["sizes"]), *statistics["metadata"].items()]:
        rows = list(counts.items())
        if len(rest := rows[_VALUES_PER_KEY:]) > 1:
            rows[_VALUES_PER_KEY:] = [(f"{len(rest):,} others", sum(count for _, count in rest))]
        for position, (value, count) in enumerate(rows):
            heading = "" if position else f"{key} ({len(counts):,})"
            table.add_row(
                plain_text(heading), plain_text(value), f"{count:,}", f"{count / statistics['images']:.0%}"
            )
    return table


def _labels(statistics: Statistics, unit: str) -> Table:
    has_shares = any(own["per_image"] for own in statistics["classes"].values())
    table = titled_table(
        f"Labels in {statistics['images']:,} {unit}s",
        "The share of images with each number of labels." if has_shares else "",
        ["Class", "Total", *(PER_IMAGE if has_shares else ())],
    )
    for name, own in statistics["classes"].items():
        table.add_row(
            plain_text(name), f"{own['labels']:,}", *(f"{share:.1%}" for share in own["per_image"] or ())
        )
    table.add_section()
    table.add_row("Sum", f"{statistics['labels']:,}", style="bold")
    return table
