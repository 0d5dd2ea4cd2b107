"""The shapes that a graph is fed. The runner and the FLOP counter share this, so they see the same work."""

from collections.abc import Sequence
from typing import Literal

from evaluator.errors import Refused
from evaluator.sandbox.onnx_runner.settings import ModelSettings, missing_keys
from evaluator.text import printable, quoted

Dimensions = Sequence[int | str | None]
"""As the graph declares them: a size, a symbol or nothing."""

_SPATIAL_AXES = {"nchw": (3, 2), "nhwc": (2, 1)}


def input_shape(name: str, declared: Dimensions, settings: ModelSettings) -> tuple[int, ...]:
    """A batch of one, and the settings' size where an image's is open."""
    shape = [size if isinstance(size, int) and size > 0 else 0 for size in declared]
    batch_axes = [axis for axis, size in enumerate(declared) if "batch" in str(size).lower()] or [0]
    shape = [size or int(axis in batch_axes) for axis, size in enumerate(shape)]
    if len(shape) == 4 and 0 in shape:
        if settings.size is None:
            raise missing_keys(f"size = [640, 480]  # width and height: {describe(name, declared)} has none")
        for axis, side in zip(_SPATIAL_AXES[layout_of(name, shape, settings)], settings.size, strict=True):
            shape[axis] = shape[axis] or side
    if 0 in shape:
        raise Refused(f"The input {describe(name, declared)} has an open size. Export it with a fixed one.")
    return tuple(shape)


def layout_of(name: str, shape: Sequence[int], settings: ModelSettings) -> Literal["nchw", "nhwc"]:
    channels_first, channels_last = shape[1] in (1, 2, 3), shape[3] in (1, 2, 3)
    if channels_first != channels_last:
        return "nchw" if channels_first else "nhwc"
    if not channels_first:
        raise Refused(
            f"The input {describe(name, shape)} is no image with 1, 2 or 3 channels. "
            "Export the network for [1, channels, height, width] or [1, height, width, channels]."
        )
    if settings.layout is None:
        raise missing_keys(f'layout = "nchw"  # or "nhwc": {describe(name, shape)} could be either')
    return settings.layout


def describe(name: str, dimensions: Dimensions) -> str:
    sizes = ", ".join("?" if size is None else str(size) for size in dimensions)
    return f"{quoted(name)} [{printable(sizes)}]"
