"""An ONNX submission's files: a bare graph, or a zip or folder that also holds model.toml and weights."""

import os
import posixpath
import zipfile
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from evaluator.checkpoints import HOW_TO_EXPORT, is_checkpoint
from evaluator.errors import Refused
from evaluator.sandbox.onnx_runner.protobuf import field
from evaluator.text import printable, quoted

MAX_NETWORK_BYTES = 1 << 30
MAX_FILES = 1000
_SETTINGS_NAMES = ("model.toml", "model.toml.txt")
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
"""The others unpack without a bound, whatever size they declare."""
_ZIP_FAULTS = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    NotImplementedError,
    RuntimeError,
    ValueError,
    OSError,
)


class Package(NamedTuple):
    graph: bytes
    settings: bytes | None
    """model.toml."""
    weights: dict[str, bytes]
    """The files that the graph names, by their path from it. No other external data is ever read."""


def read_package(path: Path) -> Package:
    if path.is_dir():
        return _read_folder(path)
    with path.open("rb") as file:
        is_zip = file.read(2) == b"PK"
    if not is_zip:
        _check_size(path.stat().st_size)
        return Package(path.read_bytes(), None, {})
    try:
        with zipfile.ZipFile(path) as archive:
            return _read_zip(archive)
    except _ZIP_FAULTS as error:
        raise Refused(
            f"The zip cannot be read ({printable(str(error))}). Make it again, without a password."
        ) from None


def _read_folder(folder: Path) -> Package:
    paths = (path for path in folder.iterdir() if path.is_file() and not path.is_symlink())
    files = {path.name: path for path in paths}
    return _assemble(
        {name: path.stat().st_size for name, path in files.items()}, lambda name: files[name].read_bytes()
    )


def _read_zip(archive: zipfile.ZipFile) -> Package:
    if is_checkpoint(archive.namelist()):
        raise Refused(f"This is a PyTorch checkpoint. {HOW_TO_EXPORT}")
    members = {
        member.filename.replace("\\", "/"): member for member in archive.infolist() if not member.is_dir()
    }

    def read(name: str) -> bytes:
        member = members[name]
        if member.compress_type not in _METHODS:
            raise Refused(f"{quoted(name)} is compressed in an unusual way. Make a plain zip (deflate).")
        with archive.open(member) as file:
            return file.read(member.file_size + 1)

    return _assemble({name: member.file_size for name, member in members.items()}, read)


def _assemble(sizes: dict[str, int], read: Callable[[str], bytes]) -> Package:
    if len(sizes) > MAX_FILES:
        raise Refused(f"The submission has over {MAX_FILES} files. Send only the .onnx file and model.toml.")
    names = [name for name in sizes if not posixpath.basename(name).startswith(".")]
    graph_name = _only((name for name in names if name.lower().endswith(".onnx")), ".onnx file")
    if graph_name is None:
        raise Refused("The submission holds no .onnx file. Export the network to ONNX, and send that.")
    settings_name = _only(
        (name for name in names if posixpath.basename(name).lower() in _SETTINGS_NAMES), "model.toml"
    )
    if settings_name is None and (stray := next((n for n in names if n.lower().endswith(".toml")), None)):
        raise Refused(f"The submission holds {quoted(stray)} but no model.toml. Rename it to model.toml.")

    size = sizes[graph_name] + sizes.get(settings_name or "", 0)
    _check_size(size)
    graph = read(graph_name)
    folder = graph_name[: graph_name.rfind("/") + 1]
    beside = {
        name.removeprefix(folder): name for name in names if name.startswith(folder) and name != graph_name
    }
    named = {location: name for location, name in beside.items() if _names_file(graph, location)}
    _check_size(size + sum(sizes[name] for name in named.values()))
    weights = {location: read(name) for location, name in named.items()}
    return Package(graph, read(settings_name) if settings_name else None, weights)


def _names_file(graph: bytes, location: str) -> bool:
    """Looks for the entry with which a tensor points at a file, as the runner has no ONNX parser."""
    return field(1, b"location") + field(2, os.fsencode(location)) in graph


def _only(names: Iterable[str], what: str) -> str | None:
    found = sorted(names)
    if len(found) > 1:
        raise Refused(
            f"The submission holds more than one {what}: {quoted(found[0])} and {quoted(found[1])}. Keep one."
        )
    return found[0] if found else None


def _check_size(size: int) -> None:
    if size > MAX_NETWORK_BYTES:
        raise Refused(
            f"The network takes {size >> 20:,} MB unpacked. The limit is {MAX_NETWORK_BYTES >> 20:,} MB."
        )
