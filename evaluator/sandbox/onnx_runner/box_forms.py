"""The forms in which detectors give their boxes. Each is read into boxes, scores and class numbers."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from evaluator.errors import Refused
from evaluator.sandbox.onnx_runner.network import Outputs
from evaluator.sandbox.onnx_runner.nms import Suppression
from evaluator.sandbox.onnx_runner.settings import BoxFormat, ModelSettings, missing_keys
from evaluator.sandbox.onnx_runner.shapes import describe
from evaluator.text import did_you_mean, quoted

Floats = NDArray[np.float32]
Sample = Mapping[str, NDArray[Any]]

LARGEST_FRACTION = 1.5
_SCORE_SLACK = 0.01
"""A quantised sigmoid overshoots a little."""


class Found(NamedTuple):
    boxes: Floats
    scores: Floats
    classes: NDArray[np.int64]


_NOTHING = Found(np.empty((0, 4), np.float32), np.empty(0, np.float32), np.empty(0, np.int64))


class BoxForm(Protocol):
    output_names: list[str]
    box_format: BoxFormat

    def read(self, outputs: Outputs) -> Found: ...


def chosen_outputs(sample: Sample, settings: ModelSettings) -> Sample:
    """All, or the one that model.toml names."""
    if settings.output_name is None:
        return sample
    if settings.output_name not in sample:
        raise Refused(
            f"model.toml: the graph has no output {quoted(settings.output_name)}."
            f"{did_you_mean(settings.output_name, sample)} It has {listed(sample)}."
        )
    return {settings.output_name: sample[settings.output_name]}


def check_class_numbers(numbers: NDArray[Any], class_count: int, mend: str = "") -> None:
    if len(numbers) and (not 0 <= numbers.min() <= numbers.max() < class_count or (numbers % 1).any()):
        raise Refused(
            f"The graph gave a class number that is not one of 0 to {class_count - 1}. {mend}"
            'If class 0 is the background, begin `classes` with "".'
        )


def form_of(sample: Sample, settings: ModelSettings, class_count: int) -> BoxForm:
    sample = chosen_outputs(sample, settings)
    if settings.output in ("boxes", "end-to-end"):
        return FinishedBoxes(sample, settings, class_count)
    return RawGrid(sample, settings, class_count)


class RawGrid:
    """A candidate per grid cell: centre, size, objectness (not Ultralytics') and a score per class."""

    box_format: BoxFormat = "cxcywh"

    def __init__(self, sample: Sample, settings: ModelSettings, class_count: int) -> None:
        self._has_objectness = settings.output != "ultralytics"
        width = 4 + self._has_objectness + class_count
        usual_axis = -1 if self._has_objectness else -2
        tables = {name: output for name, output in sample.items() if _is_table(output)}
        fitting = {name: table for name, table in tables.items() if table.shape[usual_axis] == width}
        # Six columns may as well be finished boxes.
        if not fitting and width != 6:
            fitting = {name: table for name, table in tables.items() if width in table.shape[-2:]}
        shape = f"[1, N, {width}]" if self._has_objectness else f"[1, {width}, N]"
        name = the_one(fitting, sample, f'"{settings.output}" with {class_count} classes is {shape}')
        if settings.box_format not in (None, "cxcywh"):
            raise Refused(f'model.toml: "{settings.output}" gives centres and sizes. Remove `box_format`.')

        self.output_names = [name]
        self._row_per_candidate = (sample[name].shape[usual_axis] == width) == self._has_objectness
        self._min_score, self._multi_label = settings.min_score, settings.multi_label
        self._class_column = np.arange(class_count)[:, None]
        usual_iou = 0.45 if self._has_objectness else 0.7
        self._suppress = Suppression(
            iou=usual_iou if settings.nms_iou is None else settings.nms_iou,
            min_score=settings.min_score,
            per_class=settings.max_detections,
        )
        check_scores(self._columns(sample[name])[4:])

    def read(self, outputs: Outputs) -> Found:
        return self.with_sources(outputs[0])[0]

    def with_sources(self, output: NDArray[Any]) -> tuple[Found, NDArray[np.int64]]:
        """What is kept, and which candidate each was."""
        columns = self._columns(output)
        bound = columns[4] if self._has_objectness else columns[4:].max(axis=0)
        (likely,) = (bound > self._min_score).nonzero()
        if not len(likely):
            return _NOTHING, likely
        columns = columns[:, likely].astype(np.float32, copy=False)
        scores = columns[5:] * columns[4] if self._has_objectness else columns[4:]
        if not self._multi_label:
            scores = scores * (self._class_column == scores.argmax(axis=0))
        boxes = np.ascontiguousarray(columns[:4].T)
        _, classes, rows = self._suppress(boxes, np.ascontiguousarray(scores)).T
        return Found(boxes.take(rows, axis=0), scores[classes, rows], classes), likely.take(rows)

    def _columns(self, output: NDArray[Any]) -> NDArray[Any]:
        table = output[0] if output.ndim == 3 else output
        return table.T if self._row_per_candidate else table


class FinishedBoxes:
    """Rows of box, score and class: one output, or side by side in outputs that are named for them."""

    def __init__(self, sample: Sample, settings: ModelSettings, class_count: int) -> None:
        self.box_format: BoxFormat = settings.box_format or "xyxy"
        self._min_score, self._class_count = settings.min_score, class_count
        fitting = {name: table for name, table in sample.items() if _is_table(table) and table.shape[-1] == 6}
        self.output_names = _named_parts(sample)
        if not self.output_names:
            wanted = f'"{settings.output}" is [1, N, 6], or outputs named boxes, scores and labels'
            self.output_names = [the_one(fitting, sample, wanted)]
        self._widths = {1: (6,), 2: (5, 1), 3: (4, 1, 1)}[len(self.output_names)]

    def read(self, outputs: Outputs) -> Found:
        try:
            parts = [output.reshape(-1, width) for output, width in zip(outputs, self._widths, strict=True)]
            rows = parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)
        except ValueError:
            raise Refused("The graph's boxes, scores and labels differ in number. Export it again.") from None
        rows = rows[rows[:, 4] > self._min_score].astype(np.float32, copy=False)
        if not len(rows):
            return _NOTHING
        numbers = rows[:, 5]
        check_class_numbers(numbers, self._class_count, "Each row must be a box, a score and a class. ")
        return Found(rows[:, :4], rows[:, 4], numbers.astype(np.int64))


def check_scores(scores: NDArray[Any]) -> None:
    if scores.size and not -_SCORE_SLACK <= scores.min() <= scores.max() <= 1 + _SCORE_SLACK:
        raise Refused(
            f"The graph gave scores from {scores.min():.3g} to {scores.max():.3g}, where 0 to 1 is expected. "
            "Check `output` in model.toml, and export the network with its last sigmoid and its box decoding."
        )


def _is_table(output: NDArray[Any]) -> bool:
    return output.dtype.kind in "fiu" and (output.ndim == 2 or (output.ndim == 3 and len(output) == 1))


def _named_parts(sample: Sample) -> list[str]:
    """torchvision's boxes, scores and labels, or MMDeploy's dets and labels."""

    def named(*words: str) -> list[str]:
        return [name for name in sample if any(word in name.lower() for word in words)]

    scores = named("score", "conf")
    boxes = [name for name in named("box", "dets") if sample[name].shape[-1:] == (4 if scores else 5,)]
    labels = [name for name in named("label", "class") if name not in scores]
    return boxes + scores + labels if len(boxes) == len(labels) == 1 and len(scores) <= 1 else []


def the_one(fitting: Sample, sample: Sample, wanted: str) -> str:
    if not fitting:
        raise Refused(
            f"The output form {wanted}, but the graph gives {listed(sample)}. "
            "Set `output` and `classes` in model.toml to match."
        )
    first, *others = fitting
    if others:
        raise missing_keys(f"output_name = {quoted(first)}  # one of {listed(fitting)}")
    return first


def listed(sample: Sample) -> str:
    return ", ".join(describe(name, output.shape) for name, output in list(sample.items())[:6]) or "no tensor"
