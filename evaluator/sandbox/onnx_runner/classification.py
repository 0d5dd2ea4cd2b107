"""Answers for the tracks that give each frame one class."""

import math
from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

from evaluator.errors import Refused
from evaluator.none_class import with_plain_none
from evaluator.sandbox.frame_protocol import Answer, Pixels, Setup
from evaluator.sandbox.onnx_runner.class_order import LEFT_OUT, classes_line, split_positions
from evaluator.sandbox.onnx_runner.network import Network
from evaluator.sandbox.onnx_runner.settings import missing_keys
from evaluator.sandbox.onnx_runner.shapes import describe

_OUTPUT_LINE = 'output = "logits"  # or "probabilities", if the graph ends in a softmax'
_ROUNDING = 1e-3


class Classifier:
    def __init__(self, network: Network, setup: Setup) -> None:
        settings = network.settings
        lines = [classes_line(setup.classes)] * (settings.classes is None)
        lines += [_OUTPUT_LINE] * (settings.output not in ("logits", "probabilities"))
        lines += network.image.lines_to_add() if network.takes_image else []
        if lines or settings.classes is None:
            raise missing_keys(*lines)
        self._network, self._gives_logits = network, settings.output == "logits"
        positions = split_positions([with_plain_none(name) for name in settings.classes], setup.classes)
        self._positions = [None if position == LEFT_OUT else position for position in positions]
        self._outputs = [_output_name(network.sample_outputs(), settings.output_name, len(positions))]

    def __call__(self, pixels: Pixels, inputs: Mapping[str, Any]) -> Answer:
        values = self._network.run(pixels, inputs, self._outputs)[0].ravel().tolist()
        best = max(values)
        if not math.isfinite(best) or any(map(math.isnan, values)):
            # As on a robot, a frame that trips the network is a frame without an answer.
            return {"class": None}
        if self._gives_logits:
            probability = 1 / sum(math.exp(value - best) for value in values)
        elif min(values) < -_ROUNDING or best > 1 + _ROUNDING:
            raise Refused('The output is not from 0 to 1. In model.toml, write `output = "logits"`.')
        else:
            probability = min(max(best, 0), 1)
        return {"class": self._positions[values.index(best)], "score": probability}


def _output_name(outputs: Mapping[str, NDArray[Any]], wanted: str | None, classes: int) -> str:
    fitting = [name for name, output in outputs.items() if output.size == classes and wanted in (None, name)]
    if len(fitting) != 1:
        found = ", ".join(describe(name, output.shape) for name, output in list(outputs.items())[:5])
        raise Refused(
            f"model.toml lists {classes} classes, so one output must have {classes} values. The graph has "
            f"{found}. List every class of the model, or choose an output with `output_name`."
        )
    return fitting[0]
