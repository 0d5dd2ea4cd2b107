"""A progress bar on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn


@contextmanager
def progress_bar(title: str, total: int, done: int = 0) -> Iterator[Callable[[str], None]]:
    """Yields a function that takes a note and advances by one. A log file gets a line for every twentieth."""
    console = Console(stderr=True)
    columns = (title, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), "{task.description}")
    with Progress(
        *columns, console=console, disable=not console.is_terminal, refresh_per_second=2
    ) as progress:
        bar = progress.add_task("", total=total, completed=done)

        def advance(note: str) -> None:
            nonlocal done
            done += 1
            progress.update(bar, completed=done, description=note)
            if not console.is_terminal and 20 * done // total > 20 * (done - 1) // total:
                console.print(f"{title} {done}/{total} {note}".rstrip(), markup=False, highlight=False)

        yield advance
