"""Timing contenders side by side, and printing the results against their targets."""

import contextlib
import gc
import io
import time
from collections.abc import Callable, Mapping
from pathlib import Path


def best_times(
    contenders: Mapping[str, Callable[[], object]],
    *,
    rounds: int = 15,
    seconds_each: float = 3,
    clock: Callable[[], float] = time.perf_counter,
) -> dict[str, float]:
    """Each one's shortest time in seconds. They take turns, so that a busy spell hits all of them alike.

    One that has used up `seconds_each` sits out the remaining rounds. What they print is dropped.
    """
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, run in contenders.items():
            if sum(times[name]) < seconds_each:
                gc.collect()
                with contextlib.redirect_stdout(io.StringIO()):
                    start = clock()
                    run()
                    times[name].append(clock() - start)
    return {name: min(measured) for name, measured in times.items()}


def print_times(title: str, times: Mapping[str, float]) -> None:
    print(f"\n{title}")
    for name, seconds in times.items():
        print(f"  {name:<52}{seconds * 1000:>12,.1f} ms")


def print_target(
    what: str, value: float, *, at_least: float | None = None, at_most: float | None = None, unit: str = "×"
) -> None:
    """Without a limit, the value is for information."""
    verdict = "for information"
    if at_least is not None or at_most is not None:
        is_met = (at_least is None or value >= at_least) and (at_most is None or value <= at_most)
        target = f"at least {at_least:g}" if at_most is None else f"at most {at_most:g}"
        verdict = f"target {target} {unit}: {'met' if is_met else 'MISSED'}"
    print(f"  {what:<52}{value:>12,.2f} {unit:<3} {verdict}")


def peak_megabytes() -> float:
    """The most memory that this process has held, on Linux. `getrusage` would count its parent's too."""
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(status["VmHWM"].split()[0]) * 1024 / 1e6
