"""Finding a split's labels file, and turning it into plain data."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from evaluator.collector import collector_paused
from evaluator.errors import Refused
from evaluator.python_json import load_json
from evaluator.splits.cache import cached_document, cached_split
from evaluator.splits.split import LocatedSplit, Split
from evaluator.text import printable

Record = TypeVar("Record")

_SUFFIXES = (".yaml", ".yml", ".json")
_USUAL_NAMES = ("annotations", "labels", "_annotations", "instances")
_CACHED_YAML_BYTES = 1_000_000
"""A smaller file is parsed in a moment."""


def read_labels(path: Path, reader: str, build: Callable[[Any], Split]) -> LocatedSplit:
    """`build` makes a split of the file's JSON or YAML. Its refusals gain the file's name here."""
    file, data = labels_bytes(path)

    @collector_paused()
    def parse() -> Split:
        document = parse_labels(data, str(file))
        try:
            return build(document)
        except Refused as refusal:
            raise Refused(f"{file}: {refusal}") from None

    return LocatedSplit(cached_split(data, reader, parse), file)


def labels_bytes(path: Path) -> tuple[Path, bytes]:
    """The labels file that `path` is or holds, and its content."""
    try:
        file = _labels_file_in(path) if path.is_dir() else path
        return file, file.read_bytes()
    except OSError as error:
        raise Refused(f"{path}: {error.strerror}. Give a labels file or the folder that holds it.") from None


def as_record(value: Any, kind: type[Record], place: str) -> Record:
    """Checks one part of a document. Numbers and truth values may be written as text."""
    try:
        return msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError as error:
        raise Refused(f"{place}: {printable(str(error).replace('$.', ''))}. Correct that entry.") from None


def holds_labels(folder: Path) -> bool:
    return folder.is_dir() and bool(_candidates(folder))


def _candidates(folder: Path) -> list[Path]:
    return sorted(
        file
        for file in folder.iterdir()
        if file.suffix.lower() in _SUFFIXES and not file.name.startswith(".")
    )


def _labels_file_in(folder: Path) -> Path:
    files = _candidates(folder)
    files = [file for file in files if file.name.lower().startswith(_USUAL_NAMES)] or files
    if not files:
        raise Refused(f"{folder} holds no labels. Expected annotations.yaml (TORSO-21) or a COCO .json file.")
    if len(files) > 1:
        names = ", ".join(file.name for file in files[:5])
        raise Refused(
            f"{folder} holds several files that could be its labels ({names}). Name the file itself."
        )
    return files[0]


@collector_paused()
def parse_labels(data: bytes, name: str) -> Any:
    if name.lower().endswith((".pkl", ".pickle")):
        raise Refused(f"{name} is a pickle, which could run code and is never loaded. Give annotations.yaml.")
    if not name.lower().endswith(".json"):
        from evaluator.bounded_yaml import load_yaml  # Slow to import, and not needed once cached.

        load = partial(load_yaml, data, name)
        return load() if len(data) < _CACHED_YAML_BYTES else cached_document(data, "yaml", load)
    try:
        return load_json(data)
    except (ValueError, RecursionError) as error:
        raise Refused(f"{name} is not valid JSON: {error}. Export the labels again.") from None
