"""Progress bars on standard error, where that is a terminal."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress, ProgressColumn


def transient_progress(amount: ProgressColumn | None = None, *, auto_refresh: bool = True) -> Progress:
    """Its last column gives the `amount` that is done, by default in steps."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    columns = *Progress.get_default_columns(), amount or MofNCompleteColumn()
    return Progress(
        *columns, console=console, auto_refresh=auto_refresh, transient=True, disable=not console.is_terminal
    )


@contextmanager
def progress_bar(title: str, total: int | None = None) -> Iterator[Callable[[], None]]:
    """Yields what to call after each step."""
    with transient_progress() as progress:
        task = progress.add_task(title, total=total)
        yield lambda: progress.advance(task)
