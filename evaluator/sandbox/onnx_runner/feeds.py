"""From a frame and its extra inputs to the tensors that a graph takes."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaluator.errors import Refused
from evaluator.sandbox.frame_protocol import BYTES_PER_PIXEL, Colour, FrameFormat, Pixels
from evaluator.sandbox.onnx_runner.settings import ExtraInput, ModelSettings, missing_keys
from evaluator.sandbox.onnx_runner.shapes import Dimensions, describe, input_shape, layout_of
from evaluator.text import printable, quoted

_NUMPY_TYPES = {
    "tensor(float)": np.float32,
    "tensor(float16)": np.float16,
    "tensor(double)": np.float64,
    "tensor(uint8)": np.uint8,
    "tensor(int32)": np.int32,
    "tensor(int64)": np.int64,
}
_ONLY_COLOUR: dict[int, Colour] = {1: "grey", 2: "yuyv"}


class GraphInput(NamedTuple):
    name: str
    shape: Dimensions
    type: str


def image_input(inputs: Sequence[GraphInput], settings: ModelSettings) -> GraphInput:
    images = [one for one in inputs if len(one.shape) == 4 and one.name not in settings.inputs]
    if len(images) != 1:
        found = ", ".join(describe(one.name, one.shape) for one in inputs[:5]) or "none"
        raise Refused(
            "The graph must have exactly one image input, [1, channels, height, width] or "
            f"[1, height, width, channels]. Its inputs: {found}. Export it again."
        )
    return images[0]


class ImageFeed:
    """Fills one tensor in place, since this is on the clock."""

    def __init__(self, declared: GraphInput, settings: ModelSettings) -> None:
        self.tensor = _tensor_for(declared, settings)
        label = describe(declared.name, self.tensor.shape)
        if len(self.tensor) != 1:
            raise Refused(
                f"The input {label} is a batch, but frames come one by one. Export it for a batch of 1."
            )
        self._planar = layout_of(declared.name, self.tensor.shape, settings) == "nchw"
        self._target = self.tensor[0]
        self.height, self.width, self.channels = (
            self._target.transpose(1, 2, 0) if self._planar else self._target
        ).shape
        if settings.size not in (None, (self.width, self.height)):
            raise Refused(
                f"model.toml: `size` is [width, height], and does not fit the input {label}. Remove it."
            )
        self._label, self._settings = label, settings
        self._colour = settings.colour or _ONLY_COLOUR.get(self.channels)
        self._is_float = self.tensor.dtype.kind == "f"
        self._factor, self._offset = self._normalisation()

    def lines_to_add(self) -> list[str]:
        """The keys of model.toml that would have to be guessed."""
        lines = {
            'colour = "rgb"  # or "bgr" or "yuv"': self._colour is None,
            "scale = 255  # pixels are divided by it: 1 keeps them from 0 to 255": self._is_float
            and self._settings.scale is None,
            'resize = "stretch"  # or "letterbox", as in training': self._settings.resize is None,
        }
        return [line for line, is_missing in lines.items() if is_missing]

    def frame_format(self) -> FrameFormat:
        colour, fit, pad = self._colour, self._settings.resize, self._settings.pad
        if colour is None or fit is None:
            raise missing_keys(*self.lines_to_add())
        if BYTES_PER_PIXEL[colour] != self.channels:
            raise Refused(
                f'model.toml: the colour "{colour}" has {BYTES_PER_PIXEL[colour]} channels, '
                f"but the input {self._label} has {self.channels}. Change `colour`."
            )
        patch, distance = self._settings.patch, self._settings.patch_distance
        wanted = FrameFormat(self.width, self.height, colour, fit, patch=patch, patch_distance=distance)
        return wanted if pad is None else wanted._replace(pad=pad)

    def fill(self, pixels: Pixels) -> None:
        target = self._target
        np.copyto(target, pixels.transpose(2, 0, 1) if self._planar else pixels)
        if self._factor is not None:
            target *= self._factor
        if self._offset is not None:
            target -= self._offset

    def _normalisation(self) -> tuple[NDArray[Any] | None, NDArray[Any] | None]:
        mean, std = (self._per_channel(key) for key in ("mean", "std"))
        factor, offset = 1 / (self._settings.scale or 1) / std, mean / std
        if not self._is_float and ((factor != 1).any() or offset.any()):
            raise Refused(
                f"model.toml: the input {self._label} takes whole numbers, so pixels go in as they are. "
                "Set `scale = 1`, and remove `mean` and `std`."
            )
        return (
            self._spread(factor) if (factor != 1).any() else None,
            self._spread(offset) if offset.any() else None,
        )

    def _per_channel(self, key: str) -> NDArray[np.float64]:
        values = np.array(getattr(self._settings, key), float, ndmin=1)
        if len(values) not in (1, self.channels):
            raise Refused(f"model.toml: `{key}` has {len(values)} values. Give one, or {self.channels}.")
        return values

    def _spread(self, values: NDArray[np.float64]) -> NDArray[Any]:
        """Shaped so that numpy's inner loop is long: a loop over three channels is ten times slower."""
        typed = values.astype(self.tensor.dtype)
        if len(typed) == 1:
            return typed
        return typed[:, None, None] if self._planar else np.tile(typed, (self.width, 1))


class ExtraFeed:
    """An input that is no image, such as a referee's distance."""

    def __init__(
        self,
        declared: GraphInput,
        settings: ModelSettings,
        supplied: Sequence[str],
        source: str | None = None,
    ) -> None:
        self.tensor = _tensor_for(declared, settings)
        self._label = describe(declared.name, declared.shape)
        self._input = settings.inputs.get(declared.name, ExtraInput(source or declared.name))
        if not supplied:
            raise Refused(
                f"The graph has the second input {self._label}, but this split supplies only images. "
                "Export the network without it."
            )
        if self._input.source not in supplied:
            raise missing_keys(
                f'inputs."{printable(declared.name)}" = {{ source = "{supplied[0]}", scale = 1 }}'
                f"  # what to feed {self._label}; the split supplies: {', '.join(supplied)}"
            )

    def fill(self, inputs: Mapping[str, Any]) -> None:
        try:
            values = _arranged(np.asarray(inputs[self._input.source], float), self.tensor.shape)
        except (KeyError, TypeError, ValueError):
            raise Refused(
                f"The split's {quoted(self._input.source)} does not fit the input {self._label}."
            ) from None
        self.tensor[...] = (values - self._input.offset) / self._input.scale


def _arranged(values: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    """Axes of different lengths, such as a clip's frames, points and values, go where the graph has them."""
    sizes = [size for size in shape if size != 1]
    if len(set(values.shape)) == values.ndim > 1 and sorted(sizes) == sorted(values.shape):
        values = values.transpose([values.shape.index(size) for size in sizes])
    return values.reshape(shape)


def _tensor_for(declared: GraphInput, settings: ModelSettings) -> NDArray[Any]:
    if declared.type not in _NUMPY_TYPES:
        raise Refused(
            f"The input {quoted(declared.name)} is a {printable(declared.type)}. Export it as float or uint8."
        )
    return np.zeros(input_shape(declared.name, declared.shape, settings), _NUMPY_TYPES[declared.type])
