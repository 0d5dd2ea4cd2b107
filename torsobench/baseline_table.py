"""A scorecard in the layout of Table 3 of the TORSO-21 paper."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from evaluator.published import TABLE_3_CLASSES, TABLE_3_METRICS
from evaluator.scorecard_types import Scorecard
from evaluator.text import printable

_METRIC_LABELS = {"iou": "IoU", "ap50": "mAP(50%)", "ap75": "mAP(75%)"}


def print_table_3(card: Scorecard, approach: str) -> None:
    """Classes that the paper lacks come after its own."""
    classes = dict.fromkeys([*TABLE_3_CLASSES, *card["classes"]])
    title = f"{printable(approach)}: {card['images']:,} images, {card['rules']} rules"
    table = Table(title=Text(title, "bold"), title_justify="left", box=box.HORIZONTALS, padding=0)
    table.add_column("Metric", no_wrap=True)
    for name in (*classes, "mean"):
        heading = printable(name[:1].upper() + name[1:]).replace("Intersection", "Int.")
        table.add_column(Text(f" {heading}"), justify="right", overflow="fold")
    for metric in TABLE_3_METRICS:
        figures = [*(card["classes"].get(name, {}).get(metric) for name in classes), card["summary"][metric]]
        cells = (f"{figure:.1%}" if isinstance(figure, float) else "–" for figure in figures)
        table.add_row(_METRIC_LABELS[metric], *cells)
    Console(highlight=False).print(table)
