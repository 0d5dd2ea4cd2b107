"""Answers for the detection track."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from evaluator.sandbox.frame_protocol import Answer, Pixels, Setup
from evaluator.sandbox.onnx_runner.box_forms import LARGEST_FRACTION, Found, check_scores, form_of
from evaluator.sandbox.onnx_runner.class_order import LEFT_OUT, classes_line, split_positions
from evaluator.sandbox.onnx_runner.network import Network
from evaluator.sandbox.onnx_runner.settings import BoxFormat, missing_keys

_TO_CORNER_AND_SIZE: dict[BoxFormat, list[list[float]]] = {
    "xywh": [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]],
    "xyxy": [[1, 0, -1, 0], [0, 1, 0, -1], [0, 0, 1, 0], [0, 0, 0, 1]],
    "yxyx": [[0, 1, 0, -1], [1, 0, -1, 0], [0, 0, 0, 1], [0, 0, 1, 0]],
    "cxcywh": [[1, 0, 0, 0], [0, 1, 0, 0], [-0.5, 0, 1, 0], [0, -0.5, 0, 1]],
}
_OUTPUT_LINE = 'output = "ultralytics"  # or "end-to-end", "yolov5", "yoeo" or "boxes"'


class Detector:
    def __init__(self, network: Network, setup: Setup) -> None:
        settings, image = network.settings, network.image
        lines = [classes_line(setup.classes)] * (settings.classes is None)
        lines += [_OUTPUT_LINE] * (settings.output is None) + image.lines_to_add()
        if lines or settings.classes is None:
            raise missing_keys(*lines)
        self._network = network
        self._positions = np.array(split_positions(settings.classes, setup.classes), np.float32)
        self._leaves_some_out = LEFT_OUT in self._positions
        self._form = form_of(network.sample_outputs(), settings, len(settings.classes))
        self._to_pixels = np.array(_TO_CORNER_AND_SIZE[self._form.box_format], np.float32)
        if settings.coordinates == "fractions":
            self._to_pixels *= (image.width, image.height) * 2
        self._most = settings.max_detections
        # The YOLO tools clip after the graph, so that is part of decoding their forms.
        self._clips = settings.output != "boxes"
        self._has_seen_boxes = False

    def __call__(self, pixels: Pixels, inputs: Mapping[str, Any]) -> Answer:
        found = self._form.read(self._network.run(pixels, inputs, self._form.output_names))
        rows = np.empty((len(found.scores), 6), np.float32)
        if not len(rows):
            return {"boxes": rows}
        if not self._has_seen_boxes:
            self._check_first(found)
        rows[:, :4] = found.boxes.dot(self._to_pixels)
        # Heads that regress distances turn a weak box inside out now and then. That must not end the run.
        np.maximum(rows[:, 2:4], 0, out=rows[:, 2:4])
        np.minimum(found.scores, 1, out=rows[:, 4])
        rows[:, 5] = self._positions.take(found.classes)
        if self._leaves_some_out:
            rows = rows[rows[:, 5] != LEFT_OUT]
        if len(rows) > self._most:
            rows = rows.take((-rows[:, 4]).argsort(kind="stable")[: self._most], axis=0)
        return {"boxes": rows, "clip": self._clips}

    def _check_first(self, found: Found) -> None:
        """Mistakes that would otherwise end in a score of nothing, with no hint why."""
        self._has_seen_boxes = True
        check_scores(found.scores)
        settings = self._network.settings
        if settings.output == "boxes" and settings.box_format is None:
            corners = found.boxes[found.scores.argmax()]
            if (corners[2:] < corners[:2]).any():
                raise missing_keys(
                    'box_format = "xywh"  # or "cxcywh", or "xyxy": the best box is inside out'
                )
        if settings.coordinates is None and 0 < np.abs(found.boxes).max() <= LARGEST_FRACTION:
            raise missing_keys(
                'coordinates = "fractions"  # or "pixels": the boxes seem too small for pixels'
            )
