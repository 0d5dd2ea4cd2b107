"""The forms in which pose networks give their skeletons."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from evaluator.errors import Refused
from evaluator.sandbox.onnx_runner.box_forms import (
    RawGrid,
    Sample,
    check_scores,
    chosen_outputs,
    listed,
    the_one,
)
from evaluator.sandbox.onnx_runner.grouping import Floats, Grouping
from evaluator.sandbox.onnx_runner.network import Outputs
from evaluator.sandbox.onnx_runner.settings import ModelSettings, missing_keys
from evaluator.skeletons import FIELD_LIMBS, Limb, keypoint_key, nao_positions
from evaluator.text import did_you_mean, quoted


class Skeletons(NamedTuple):
    points: Floats
    """By skeleton and keypoint: x, y and perhaps a score."""
    scores: Floats
    classes: NDArray[Any]


class PoseForm(Protocol):
    output_names: list[str]

    def read(self, outputs: Outputs) -> Skeletons: ...


class FinishedKeypoints:
    """Skeletons, and beside them outputs that are named for scores and for labels."""

    def __init__(self, sample: Sample, settings: ModelSettings, count: int, class_count: int) -> None:
        named = chosen_outputs(sample, settings)
        fitting = {name: one for name, one in named.items() if one.shape[-2:] in ((count, 2), (count, 3))}
        name = the_one(fitting, sample, f'"keypoints" is [1, N, {count}, 3] or [1, N, {count}, 2]')
        self._shape = sample[name].shape[-2:]
        others = [
            other for other in sample if other != name and sample[other].shape != sample[name].shape[:-1]
        ]
        scores = [other for other in others if _says(other, "score", "conf")][:1]
        labels = [other for other in others if _says(other, "label", "class") and other not in scores][:1]
        if (not scores and self._shape[1] == 2) or (not labels and class_count > 1):
            raise Refused(
                f'The output form "keypoints" needs a score for each keypoint or an output `scores`, and '
                f"with several classes an output `labels`. The graph gives {listed(sample)}. Export it again."
            )
        self.output_names, self._has_scores, self._has_labels = [name, *scores, *labels], scores, labels

    def read(self, outputs: Outputs) -> Skeletons:
        points = outputs[0].reshape(-1, *self._shape)
        scores = outputs[1].ravel() if self._has_scores else points[..., 2].mean(axis=1)
        classes = outputs[-1].ravel() if self._has_labels else np.zeros(len(points))
        if not len(points) == len(scores) == len(classes):
            raise Refused("The graph's skeletons, scores and labels differ in number. Export it again.")
        return Skeletons(points, scores, classes)


class UltralyticsGrid:
    """A column per candidate: box, class scores and keypoints. The boxes serve only to drop duplicates."""

    def __init__(self, sample: Sample, settings: ModelSettings, count: int, class_count: int) -> None:
        self._head = 4 + class_count
        name, self._shape = _table_with_keypoints(sample, settings, -2, self._head, count)
        self.output_names = [name]
        self._grid = RawGrid({name: sample[name][:, : self._head]}, settings, class_count)

    def read(self, outputs: Outputs) -> Skeletons:
        found, sources = self._grid.with_sources(outputs[0][:, : self._head])
        points = outputs[0][0, self._head :].T[sources].reshape(-1, *self._shape)
        return Skeletons(points, found.scores, found.classes)


class EndToEnd:
    """A row per skeleton: box, score, class and keypoints."""

    def __init__(self, sample: Sample, settings: ModelSettings, count: int) -> None:
        name, self._shape = _table_with_keypoints(sample, settings, -1, 6, count)
        self.output_names = [name]
        check_scores(sample[name][..., 4])

    def read(self, outputs: Outputs) -> Skeletons:
        rows = outputs[0][0]
        return Skeletons(rows[:, 6:].reshape(-1, *self._shape), rows[:, 4], rows[:, 5])


class Heatmaps:
    """A heatmap per keypoint, perhaps the background's after them, and two fields per limb."""

    def __init__(self, sample: Sample, settings: ModelSettings, names: Sequence[str]) -> None:
        limbs, self._count = _limbs(settings, names), len(names)
        self._group = Grouping(limbs, settings.min_peak)
        maps = {name: one.shape for name, one in sample.items() if one.ndim == 4 and len(one) == 1}
        for self._axis in (1, 3):
            heatmaps = [name for name, shape in maps.items() if shape[self._axis] - self._count in (0, 1)]
            fields = [name for name, shape in maps.items() if shape[self._axis] == 2 * len(limbs)]
            if set(heatmaps) & set(fields):
                fields = [name for name in fields if _says(name, "paf", "field")]
                heatmaps = [name for name in heatmaps if name not in fields]
            # A graph may give every stage's maps. The last are the best.
            self.output_names = heatmaps[-1:] + fields[-1:]
            sizes = {self._planes(sample[name]).shape[1:] for name in self.output_names}
            if len(self.output_names) == 2 and len(sizes) == 1:
                return
        raise Refused(
            f'The output form "heatmaps" is [1, {self._count + 1}, H, W] and [1, {2 * len(limbs)}, H, W], '
            f"named heatmaps and fields, but the graph gives {listed(sample)}. "
            "Set `keypoints` and `limbs` in model.toml to match."
        )

    def read(self, outputs: Outputs) -> Skeletons:
        points, scores = self._group(self._planes(outputs[0])[: self._count], self._planes(outputs[1]))
        return Skeletons(points, scores, np.zeros(len(scores)))

    def _planes(self, output: NDArray[Any]) -> Floats:
        return (output if self._axis == 1 else output.transpose(0, 3, 1, 2)).squeeze(0)


def keypoint_positions(wanted: Sequence[str], names: Sequence[str]) -> list[int]:
    """Where each wanted keypoint is among the model's."""
    positions = {keypoint_key(name): position for position, name in enumerate(names)}
    for name in wanted:
        if keypoint_key(name) not in positions:
            raise Refused(
                f"model.toml: the model's keypoints lack {quoted(name)}.{did_you_mean(name, names)} Name "
                f"them in the model's order:\n    keypoints = {json.dumps(list(names))}"
            )
    return [positions[keypoint_key(name)] for name in wanted]


def _limbs(settings: ModelSettings, names: Sequence[str]) -> list[Limb]:
    if settings.limbs:
        ends = keypoint_positions([name for limb in settings.limbs for name in limb], names)
        return list(zip(ends[::2], ends[1::2], strict=True))
    if positions := nao_positions(names):
        return [(positions.index(start), positions.index(end)) for start, end in FIELD_LIMBS]
    raise missing_keys(f"limbs = [{json.dumps(list(names[:2]))}]  # from and to, for each pair of fields")


def _table_with_keypoints(
    sample: Sample, settings: ModelSettings, axis: int, head: int, count: int
) -> tuple[str, tuple[int, int]]:
    """The output's name, and the shape of one skeleton in it."""
    widths = (head + 3 * count, head + 2 * count)
    fitting = {name: one for name, one in sample.items() if one.ndim == 3 and one.shape[axis] in widths}
    shape = f"[1, N, {widths[0]}]" if axis == -1 else f"[1, {widths[0]}, N]"
    name = the_one(fitting, sample, f'"{settings.output}" with {count} keypoints is {shape}')
    return name, (count, (sample[name].shape[axis] - head) // count)


def _says(name: str, *words: str) -> bool:
    return any(word in name.lower() for word in words)
