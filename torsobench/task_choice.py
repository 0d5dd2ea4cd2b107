"""`--task`, and the task that a team's file is plainly for."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from evaluator.errors import Refused

if TYPE_CHECKING:
    from evaluator.splits.split import LocatedSplit
    from evaluator.tracks.protocol import Track, Upload

task_option = click.option(
    "--task",
    metavar="TASK",
    help="For gestures: kick or ready. Needed only where neither the split nor your file tells.",
)


def split_for_predictions(track: Track, path: Path, task: str | None, upload: Upload) -> LocatedSplit:
    """Of several tasks, the one whose images and classes the file names."""
    from evaluator.splits.split import Catalogue
    from evaluator.splits.tasks import read_task, tasks_in

    if task or len(tasks := tasks_in(track, path)) < 2:
        return read_task(track, path, task)
    fitting, causes = [], {}
    for name in tasks:
        located = read_task(track, path, name)
        try:
            track.read_predictions(upload, Catalogue(located.split.images, located.split.classes))
            fitting.append(located)
        except Refused as refusal:
            causes[str(refusal)] = f"For the {name} task, {refusal}"
    if not fitting:
        raise Refused("\n".join(causes.values() if len(causes) > 1 else causes))
    return fitting[0] if len(fitting) == 1 else read_task(track, path, None)


def split_for_model(track: Track, path: Path, task: str | None, model: Path) -> LocatedSplit:
    """Of several tasks, the one that has all the classes of an ONNX file's model.toml."""
    from evaluator.none_class import with_plain_none
    from evaluator.splits.tasks import read_task, tasks_in

    if not task and len(tasks := tasks_in(track, path)) > 1:
        named = {with_plain_none(name).casefold() for name in _classes_of(model) if name}
        fitting = [name for name, classes in tasks.items() if named <= set(classes)]
        task = fitting[0] if len(fitting) == 1 else None
    return read_task(track, path, task)


def _classes_of(model: Path) -> list[str]:
    from evaluator.budget.onnx_graph import parse_model
    from evaluator.sandbox.kinds import kind_of
    from evaluator.sandbox.onnx_runner.package import read_package
    from evaluator.sandbox.onnx_runner.settings import read_settings

    if model.is_file() and kind_of(model) != "onnx":
        return []
    package = read_package(model)
    metadata = {entry.key: entry.value for entry in parse_model(package.graph).metadata_props}
    return read_settings(package.settings, metadata, []).classes or []
