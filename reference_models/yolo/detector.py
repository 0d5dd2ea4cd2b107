"""A detector with its weights, and the folder in which darknet and the dataset's yolo_eval.py keep one."""

import math
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaluator.budget.darknet_cfg import parse_cfg, read_darknet_text
from evaluator.budget.darknet_layers import BATCH_NORM_EPSILON, Convolution, Network
from evaluator.errors import Refused
from evaluator.splits.torso_classes import OTHER_NAMES
from evaluator.text import quoted

Floats = NDArray[np.float32]

CFG_FILE, WEIGHTS_FILE, NAMES_FILE = "config.cfg", "yolo_weights.weights", "obj.names"

# A major, a minor and a patch version, then the count of images seen, which was 32 bits before version 0.2.
_HEADER, _OLD_HEADER = struct.Struct("<3iQ"), struct.Struct("<3iI")


class ConvolutionWeights(NamedTuple):
    """In the order of a weights file."""

    bias: Floats
    batch_norm: Floats
    """Rows of scales, means and variances, or no rows."""
    kernel: Floats

    def folded(self) -> tuple[Floats, Floats]:
        """The kernel and bias of a plain convolution that does the batch norm too."""
        if not len(self.batch_norm):
            return self.kernel, self.bias
        scale, mean, variance = self.batch_norm
        gain = scale / np.sqrt(variance + BATCH_NORM_EPSILON)
        return self.kernel * gain[:, None, None, None], self.bias - mean * gain


@dataclass(frozen=True, eq=False)
class Detector:
    cfg: str
    network: Network
    classes: tuple[str, ...]
    weights: dict[int, ConvolutionWeights]
    """By layer."""


def read_folder(folder: Path) -> Detector:
    cfg_path, weights_path, names_path = (
        _find(folder, name) for name in (CFG_FILE, WEIGHTS_FILE, NAMES_FILE)
    )
    cfg = read_darknet_text(cfg_path)
    network = parse_cfg(cfg, str(cfg_path))
    classes = _read_names(names_path)
    check_heads(network, str(cfg_path), len(classes), str(names_path))
    return Detector(cfg, network, classes, _read_weights(weights_path, network))


def write_folder(detector: Detector, folder: Path) -> None:
    (folder / CFG_FILE).write_text(detector.cfg, encoding="utf-8")
    (folder / NAMES_FILE).write_text("".join(f"{name}\n" for name in detector.classes), encoding="utf-8")
    with (folder / WEIGHTS_FILE).open("wb") as file:
        file.write(_HEADER.pack(0, 2, 5, 0))
        for layer in detector.weights.values():
            file.writelines(part.astype("<f4").tobytes() for part in layer)


def check_heads(network: Network, cfg_name: str, classes: int, classes_source: str) -> None:
    if not network.heads:
        raise Refused(f"{cfg_name} has no [yolo] layer, so it is not a detector.")
    if network.input.channels not in (1, 3):
        raise Refused(f"{cfg_name}: `channels` in [net] must be 3 for colour or 1 for grey.")
    for head in network.heads.values():
        if head.classes != classes:
            raise Refused(
                f"{cfg_name} has `classes={head.classes}` in a [yolo], but {classes_source} has {classes} "
                "classes. They must agree."
            )


def _find(folder: Path, name: str) -> Path:
    """The file of the usual name, or else the only one of its kind."""
    usual = folder / name
    if usual.is_file():
        return usual
    alike = [
        path
        for path in folder.iterdir()
        if path.suffix.lower() == usual.suffix and not path.name.startswith(".")
    ]
    if len(alike) != 1:
        found = f"{len(alike)} other {usual.suffix} files" if alike else f"no other {usual.suffix} file"
        raise Refused(
            f"{folder} has no {name} and {found}. "
            f"A darknet folder holds {CFG_FILE}, {WEIGHTS_FILE} and {NAMES_FILE}."
        )
    return alike[0]


def _read_names(path: Path) -> tuple[str, ...]:
    names = [line.strip() for line in read_darknet_text(path).splitlines() if line.strip()]
    classes = tuple(OTHER_NAMES.get(name.casefold(), name) for name in names)
    seen = set()
    for name in classes:
        if name.casefold() in seen:
            raise Refused(f"{path} names the class {quoted(name)} twice. Give each class one line.")
        seen.add(name.casefold())
    return classes


def _part_shapes(layer: Convolution) -> tuple[tuple[int, ...], ...]:
    filters = layer.shape.channels
    return (filters,), (3 * layer.batch_norm, filters), layer.kernel_shape


def _read_weights(path: Path, network: Network) -> dict[int, ConvolutionWeights]:
    shapes = {index: _part_shapes(layer) for index, layer in network.convolutions.items()}
    sizes = [math.prod(shape) for parts in shapes.values() for shape in parts]
    with path.open("rb") as file:
        major, minor = struct.unpack("<2i", file.read(8).ljust(8))
    header = _HEADER if 10 * major + minor >= 2 else _OLD_HEADER
    needed, found = header.size + 4 * sum(sizes), path.stat().st_size
    if found != needed:
        raise Refused(
            f"{path} has {found:,} bytes, but the network in the .cfg needs {needed:,}. The file was cut off "
            "or belongs to another network: use the .cfg that it was trained with."
        )
    parts = iter(np.split(np.fromfile(path, "<f4", offset=header.size), np.cumsum(sizes)))
    weights = {
        index: ConvolutionWeights(*(next(parts).reshape(shape) for shape in layer_shapes))
        for index, layer_shapes in shapes.items()
    }
    for index, layer in weights.items():
        with np.errstate(all="ignore"):
            is_finite = all(np.isfinite(part).all() for part in (layer.batch_norm, *layer.folded()))
        if not is_finite or (layer.batch_norm[2:] < 0).any():
            raise Refused(
                f"{path}: layer {index} has weights that are not finite, or a negative variance. "
                "The training diverged or the file is damaged: use an earlier one."
            )
    return weights
