"""Answers for the segmentation track: a map with 0 for background, 1 for lines and 2 for field."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evaluator.errors import Refused
from evaluator.sandbox.frame_protocol import Answer, Pixels, Setup
from evaluator.sandbox.onnx_runner.class_order import LEFT_OUT, classes_line, split_positions
from evaluator.sandbox.onnx_runner.network import Network
from evaluator.sandbox.onnx_runner.settings import missing_keys
from evaluator.sandbox.onnx_runner.shapes import describe

Array = NDArray[Any]

_BY_VALUE = ("background", "lines", "field")
_OUTPUT_LINE = 'output = "logits"  # or "probabilities", or "labels" for a map of class numbers'
_ROUNDING = 1e-3


class Segmenter:
    def __init__(self, network: Network, setup: Setup) -> None:
        settings, image = network.settings, network.image
        classes: Sequence[str] | None = settings.classes
        # The same zip serves both of YOEO's tracks, and its `classes` are then those of the boxes.
        if settings.output == "yoeo" and "lines" not in map(str.casefold, classes or ()):
            classes = _BY_VALUE
        lines = [classes_line(_BY_VALUE)] * (classes is None)
        lines += [_OUTPUT_LINE] * (settings.output not in ("logits", "probabilities", "labels", "yoeo"))
        lines += image.lines_to_add()
        if lines or classes is None:
            raise missing_keys(*lines)
        self._network, self._form = network, settings.output
        self._values = _values_of(classes)
        self._is_map = settings.output in ("labels", "yoeo")
        self._name, self._axis = self._find_output(network.sample_outputs(), settings.output_name)

    def __call__(self, pixels: Pixels, inputs: Mapping[str, Any]) -> Answer:
        [output] = self._network.run(pixels, inputs, [self._name])
        planes = _as_planes(output, self._axis)
        if self._is_map:
            return {"mask": self._renumbered(planes[0])}
        if self._form == "probabilities" and (planes.min() < -_ROUNDING or planes.max() > 1 + _ROUNDING):
            raise Refused('The output is not from 0 to 1. In model.toml, write `output = "logits"`.')
        return {"mask": self._best(planes) if 0 in self._values else self._each_alone(planes)}

    def _renumbered(self, numbers: Array) -> Array:
        is_whole = numbers.dtype.kind != "f" or (numbers == np.floor(numbers)).all()
        if not is_whole or numbers.min() < 0 or numbers.max() >= len(self._values):
            raise Refused(
                f"The output holds other values than the class numbers 0 to {len(self._values) - 1}. "
                'In model.toml, list every class in `classes`, or write `output = "logits"` for scores.'
            )
        if self._values == [0, 1, 2]:
            return numbers.astype(np.uint8, copy=False)
        return np.array(self._values, np.uint8).take(numbers.astype(np.intp, copy=False))

    def _best(self, planes: Array) -> Array:
        """Plane by plane, which is many times quicker than numpy's argmax over so short an axis."""
        mask, best = np.full(planes.shape[1:], self._values[0], np.uint8), planes[0]
        for value, plane in zip(self._values[1:], planes[1:], strict=True):
            mask += (plane > best).view(np.uint8) * (np.uint8(value) - mask)
            best = np.maximum(best, plane)
        return mask

    def _each_alone(self, planes: Array) -> Array:
        """Without a background to compete with, each plane says yes or no. Lines go on top."""
        is_on = planes > (0 if self._form == "logits" else 0.5)
        lines, field = (is_on[np.equal(self._values, value)].any(axis=0) for value in (1, 2))
        mask: Array = lines.view(np.uint8) + 2 * (field > lines).view(np.uint8)
        return mask

    def _find_output(self, outputs: Mapping[str, Array], wanted: str | None) -> tuple[str, int]:
        """Its name, and the axis of its classes."""
        image, count = self._network.image, 1 if self._is_map else len(self._values)
        fitting = {
            name: axis
            for name, output in outputs.items()
            for axis in (-1, 0)
            if wanted in (None, name) and output.shape[:-3] in ((), (1,)) and output.ndim > 1
            if (shape := _as_planes(output, axis).shape)[0] == count and output.size
            if not image.height % shape[1] and not image.width % shape[2]
        }
        if len(fitting) != 1:
            found = ", ".join(describe(name, output.shape) for name, output in list(outputs.items())[:5])
            form = "[1, height, width]" if self._is_map else f"[1, {count}, height, width], a plane per class"
            raise Refused(
                f"One output must be {form}, with the input's sides or those divided by whole numbers. "
                f"The graph has {found}. In model.toml, check `classes` and `output`, or give `output_name`."
            )
        return fitting.popitem()


def _as_planes(output: Array, class_axis: int) -> Array:
    planes = output.reshape((1, *output.shape)[-3:])
    return planes.transpose(2, 0, 1) if class_axis else planes


def _values_of(classes: Sequence[str]) -> list[int]:
    names = ["" if name.strip().casefold() == _BY_VALUE[0] else name for name in classes]
    return [0 if position == LEFT_OUT else position + 1 for position in split_positions(names, _BY_VALUE[1:])]
