"""Whole processes, as a user waits for them: `--help` and `score`, each beside a plain script."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path

from benchmarks.timing import print_target, print_times
from benchmarks.workloads import torso_split, write_workload

TORSOBENCH = Path(sys.executable).with_name("torsobench")
TRIVIAL = """
import click
click.command("trivial")(lambda: None)()
"""
PYCOCOTOOLS = """
import sys
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
labels = COCO(sys.argv[1])
evaluation = COCOeval(labels, labels.loadRes(sys.argv[2]), "bbox")
evaluation.evaluate()
evaluation.accumulate()
evaluation.summarize()
"""

Command = list[str | Path]


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(command: Command) -> tuple[float, float]:
    """The seconds on the clock, and those on the processor."""
    started, used = time.perf_counter(), processor_seconds()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started, processor_seconds() - used


def compare(title: str, commands: Mapping[str, Command], rounds: int, at_most: float) -> None:
    """Ours comes first. They take turns, after a round that warms bytecode and caches."""
    measured = [{name: run(command) for name, command in commands.items()} for _ in range(rounds + 1)][1:]
    for column, kind in enumerate(("on the clock", "on the processor")):
        times = {name: min(each[name][column] for each in measured) for name in commands}
        print_times(f"{title}, {kind}", times)
        ours, theirs = times.values()
        print_target("Ours / theirs", ours / theirs, at_most=at_most)


def main() -> None:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    split = torso_split(__doc__)
    helps: dict[str, Command] = {
        "torsobench --help": [TORSOBENCH, "--help"],
        "a trivial click program": [sys.executable, "-c", TRIVIAL, "--help"],
    }
    compare("Help", helps, rounds=15, at_most=1.5)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CACHE_HOME"] = folder
        title, labels, predictions = write_workload(Path(folder), split, 13_000)
        scores: dict[str, Command] = {
            "torsobench score: the full scorecard": [TORSOBENCH, "score", predictions, "--labels", labels],
            "a script with pycocotools: AP": [sys.executable, "-c", PYCOCOTOOLS, labels, predictions],
        }
        compare(title, scores, rounds=4, at_most=0.667)


if __name__ == "__main__":
    main()
