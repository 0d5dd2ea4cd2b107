"""A graph with its model.toml inside, and the file that it is sent as."""

import json
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import onnx

from evaluator.sandbox.onnx_runner.settings import METADATA_KEY


def with_settings(graph: onnx.ModelProto, settings: Mapping[str, Any]) -> onnx.ModelProto:
    onnx.helper.set_model_props(graph, {METADATA_KEY: "".join(_toml_lines(settings))})
    return graph


def write_submission(graph: onnx.ModelProto, path: Path) -> None:
    """A .zip shows the model.toml as a file to edit. Any other name gets the bare graph."""
    if path.suffix.lower() != ".zip":
        path.write_bytes(graph.SerializeToString())
        return
    [settings] = (entry.value for entry in graph.metadata_props if entry.key == METADATA_KEY)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("model.toml", settings)
        archive.writestr("model.onnx", graph.SerializeToString())


def _toml_lines(settings: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from _toml_lines(value, f"{prefix}{key}.")
        elif value is not None:
            yield f"{prefix}{key} = {json.dumps(value, ensure_ascii=False)}\n"
