"""A scorecard in the terminal."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from evaluator.scorecard_types import Scorecard, Slice, Table, outer_percents
from evaluator.text import printable
from evaluator.tracks import get_track
from evaluator.tracks.protocol import Metric, Track

_FORMATS = {"fraction": "{:.3f}", "count": "{:,.0f}", "number": "{:.3g}", "pixels": "{:.1f} px"}
_SLICES_PER_KEY = 6


def print_scorecard(card: Scorecard) -> None:
    """What matters most comes last, where the terminal leaves it in view."""
    console = Console(highlight=False)
    track = get_track(card["track"])
    if card["slices"]:
        console.print(_slices(card, track.metrics))
    for table in card["tables"].values():
        if any(value is not None for row in table["rows"].values() for value in row.values()):
            console.print(_details(table))
    console.print(_scores(card, track))
    for kind, texts in (("Notice", card["notices"]), ("Hint", card["hints"])):
        for text in texts:
            console.print(Text.assemble((f"{kind}: ", "bold yellow"), plain_text(text)), soft_wrap=True)


def _scores(card: Scorecard, track: Track) -> RichTable:
    metrics = track.metrics

    def cells(scores: Mapping[str, Any], intervals: Any) -> list[Text]:
        return [_with_interval(scores[metric.key], intervals[metric.key]) for metric in metrics]

    table = titled_table(
        f"{track.title}: {card['images']:,} {track.unit}s, {card['rules']} rules",
        "Beneath each figure is its 95% interval.",
        ["Class", "Labels", *(metric.label for metric in metrics)],
    )
    for name, scores in card["classes"].items():
        table.add_row(
            plain_text(name), _figure(scores["labels"], "count"), *cells(scores, scores["intervals"])
        )
    table.add_section()
    table.add_row("Mean", "", *cells(card["summary"], card["intervals"]), style="bold")
    return table


def _details(details: Table) -> RichTable:
    columns = details["columns"]
    table = titled_table(
        details["title"],
        details["note"],
        [details.get("row_label", "Class"), *(column["label"] for column in columns)],
    )
    for name, row in details["rows"].items():
        intervals = details["intervals"].get(name, {})
        cells = [
            _with_interval(row.get(column["key"]), intervals.get(column["key"]), column["unit"])
            for column in columns
        ]
        if details["chart"] == "matrix":
            for cell, column in zip(cells, columns, strict=True):
                is_empty = not row.get(column["key"])
                cell.stylize("dim" if is_empty else "bold green" if column["key"] == name else "red")
        table.add_row(plain_text(name), *cells)
    return table


def _slices(card: Scorecard, metrics: Sequence[Metric]) -> RichTable:
    keys = dict.fromkeys(entry["key"] for entry in card["slices"])
    by_key = [[entry for entry in card["slices"] if entry["key"] == key] for key in keys]
    is_cut = any(len(entries) > _SLICES_PER_KEY for entries in by_key)
    note = "Beneath each mean is its 95% interval."
    if is_cut:
        note += f" These are the {_SLICES_PER_KEY} largest of each key, and --json gives the rest."
    if any(entry["rounded_to"] for entry in card["slices"]):
        note += " ≈ is rounded, since an exact figure would tell of a few hidden images."
    table = titled_table("Slices", note, ["Slice", "Images", *(metric.label for metric in metrics)])
    for entries in by_key:
        for entry in _largest(entries):
            figures = (_slice_figure(entry, metric.key) for metric in metrics)
            table.add_row(
                plain_text(f"{entry['key']}: {entry['value']}"), _figure(entry["images"], "count"), *figures
            )
    return table


def _largest(entries: Sequence[Slice]) -> list[Slice]:
    """In the scorecard's order."""
    by_size = sorted(range(len(entries)), key=lambda at: -entries[at]["images"])
    return [entries[at] for at in sorted(by_size[:_SLICES_PER_KEY])]


def _slice_figure(entry: Slice, metric: str) -> Text:
    value, interval = entry["summary"][metric], entry["intervals"][metric]
    shown = f"≈{value:.2f}" if entry["rounded_to"] and value is not None else _figure(value)
    if not interval:
        return Text(shown)
    low, high = (end / 100 for end in outer_percents(interval))
    return Text.assemble(shown, (f"\n{low:.2f}–{high:.2f}", "dim"))


def titled_table(title: str, note: str, headings: Iterable[str]) -> RichTable:
    table = RichTable(
        title=plain_text(title, "bold"),
        title_justify="left",
        caption=plain_text(note, "dim") + "\n",
        caption_justify="left",
        box=box.HORIZONTALS,
        padding=(0, 1, 0, 0),
    )
    for position, heading in enumerate(headings):
        table.add_column(plain_text(heading), justify="right" if position else "left", overflow="fold")
    return table


def _with_interval(value: float | None, interval: Sequence[float] | None, unit: str = "fraction") -> Text:
    ends = (
        f"\n{_figure(interval[0], unit).removesuffix(' px')}–{_figure(interval[1], unit)}" if interval else ""
    )
    return Text.assemble(_figure(value, unit), (ends, "dim not bold"))


def _figure(value: Any, unit: str = "fraction") -> str:
    return "–" if value is None else _FORMATS[unit].format(value)


def plain_text(text: str, style: str = "") -> Text:
    """Names come from users' files: neither markup nor escape sequences in them may take effect."""
    return Text(printable(text, len(text)), style)
