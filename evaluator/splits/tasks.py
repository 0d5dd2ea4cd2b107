"""Choosing one of the tasks that a split's folder holds."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from evaluator.errors import Refused
from evaluator.splits.split import LocatedSplit
from evaluator.text import quoted
from evaluator.tracks.protocol import HasTasks, Track


def tasks_in(track: Track, path: Path) -> Mapping[str, Sequence[str]]:
    """With their classes. Most tracks have none."""
    return track.tasks_in(path) if isinstance(track, HasTasks) else {}


def read_task(track: Track, path: Path, task: str | None, option: str = "--task {}") -> LocatedSplit:
    """`task` may be left out where there is no choice. `option` says how the user gives it."""
    if not isinstance(track, HasTasks):
        if task:
            raise Refused(f"The {track.name} track has no tasks. Remove {option.format(quoted(task)[1:-1])}.")
        return track.read_split(path)
    present = list(track.tasks_in(path))
    chosen = task.strip().casefold() if task else present[0] if len(present) == 1 else None
    if chosen not in present:
        cause = f"has no task {quoted(task)}" if task else f"holds {len(present)} tasks"
        raise Refused(f"{path} {cause}. Choose with {' or '.join(map(option.format, present))}.")
    return track.read_task(path, chosen)
