"""Answers for the pose track."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from evaluator.errors import Refused
from evaluator.sandbox.frame_protocol import Answer, Pixels, Setup
from evaluator.sandbox.onnx_runner import pose_forms
from evaluator.sandbox.onnx_runner.box_forms import LARGEST_FRACTION, check_class_numbers, chosen_outputs
from evaluator.sandbox.onnx_runner.class_order import LEFT_OUT, classes_line, split_positions
from evaluator.sandbox.onnx_runner.network import Network
from evaluator.sandbox.onnx_runner.settings import missing_keys

_FORMS = ("heatmaps", "keypoints", "ultralytics", "end-to-end")
_OUTPUT_LINE = 'output = "heatmaps"  # or "keypoints", "ultralytics" or "end-to-end"'


class PoseEstimator:
    def __init__(self, network: Network, setup: Setup) -> None:
        settings, image = network.settings, network.image
        lines = [classes_line(setup.classes)] * (settings.classes is None and len(setup.classes) > 1)
        lines += [_OUTPUT_LINE] * (settings.output not in _FORMS) + image.lines_to_add()
        if lines:
            raise missing_keys(*lines)
        classes, names = settings.classes or setup.classes, settings.keypoints or setup.keypoints
        self._network = network
        self._positions = np.array(split_positions(classes, setup.classes))
        self._order = np.array(pose_forms.keypoint_positions(setup.keypoints, names))
        self._form = self._form_of(list(names), len(classes))
        in_fractions = settings.output == "heatmaps" or settings.coordinates == "fractions"
        self._scale = np.array([image.width, image.height] if in_fractions else [1, 1], np.float32)
        self._may_be_fractions = not in_fractions and settings.coordinates is None

    def __call__(self, pixels: Pixels, inputs: Mapping[str, Any]) -> Answer:
        settings = self._network.settings
        points, scores, numbers = self._form.read(self._network.run(pixels, inputs, self._form.output_names))
        (kept,) = (scores > settings.min_score).nonzero()
        kept = kept[(-scores[kept]).argsort(kind="stable")[: settings.max_detections]]
        numbers = numbers[kept]
        check_class_numbers(numbers, len(self._positions))
        positions = self._positions[numbers.astype(np.intp)]
        kept, positions = kept[positions != LEFT_OUT], positions[positions != LEFT_OUT]
        points = points[kept[:, None], self._order].astype(np.float32, copy=False)
        if self._may_be_fractions and points.size:
            self._may_be_fractions = False
            if 0 < np.abs(points[..., :2]).max() <= LARGEST_FRACTION:
                raise missing_keys('coordinates = "fractions"  # or "pixels": the points seem too small')
        points[..., :2] *= self._scale
        return {"keypoints": points, "scores": scores[kept], "classes": positions}

    def _form_of(self, names: list[str], class_count: int) -> pose_forms.PoseForm:
        settings, sample = self._network.settings, self._network.sample_outputs()
        if settings.output == "heatmaps":
            if class_count > 1:
                raise Refused(
                    'model.toml: "heatmaps" gives skeletons of one class. Name only it in `classes`.'
                )
            return pose_forms.Heatmaps(sample, settings, names)
        if settings.output == "keypoints":
            return pose_forms.FinishedKeypoints(sample, settings, len(names), class_count)
        named = chosen_outputs(sample, settings)
        if settings.output == "ultralytics":
            return pose_forms.UltralyticsGrid(named, settings, len(names), class_count)
        return pose_forms.EndToEnd(named, settings, len(names))
