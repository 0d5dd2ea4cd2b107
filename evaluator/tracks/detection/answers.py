"""From a model's answers to an ordinary file of COCO results, in each image's own pixels."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from evaluator.sandbox.coordinates import CoordinateWatch
from evaluator.sandbox.failures import ModelFailed
from evaluator.sandbox.model_side import PackedArray, Placement, decode_known_keys, write_json_list
from evaluator.splits.split import Images, ObjectClass
from evaluator.splits.torso_classes import geometry_of
from evaluator.splits.torso_geometry import MAX_COORDINATE
from evaluator.text import quoted

MOST_PER_FRAME = 1000
MOST_IN_ALL = 2_000_000
"""As many as surely fit into a file of predictions."""

_Point = tuple[float, float]


class _Detection(msgspec.Struct, gc=False, forbid_unknown_fields=True):
    of: int | str = msgspec.field(name="class")
    score: float = 1.0
    box: tuple[float, float, float, float] | None = None
    point: _Point | None = None
    polygon: tuple[_Point, _Point, _Point, _Point] | None = None


class _Answer(msgspec.Struct):
    detections: list[_Detection] | None = None
    boxes: PackedArray | None = None
    clip: bool = False


class _Found(NamedTuple):
    """One image's detections."""

    table: NDArray[np.float64]
    """x, y, width, height, score and class position."""
    shapes: dict[int, dict[str, Any]]
    """By row of the table, the point or the polygon that takes the place of its box."""


def _bounded(values: Any) -> NDArray[np.float64]:
    """One wild box must not get the whole file refused. Halved, so that a polygon's hull is within bounds."""
    return np.clip(np.asarray(values, np.float64), -MAX_COORDINATE / 2, MAX_COORDINATE / 2)


class AnswerRecorder:
    def __init__(self, images: Images, classes: Sequence[ObjectClass]) -> None:
        self._images, self._classes = images, classes
        self._positions: dict[int | str, int] = {}
        for position, known in enumerate(classes):
            self._positions |= {position: position, known.name.casefold(): position}
        self._is_point = np.array([geometry_of(known.name) == "point" for known in classes])
        self._found: dict[int, _Found] = {}
        self._count = 0
        self._watch = CoordinateWatch()

    def add(self, row: int, answer: bytes, placement: Placement) -> None:
        parsed = decode_known_keys(answer, _Answer, _Detection)
        if parsed.detections is None and parsed.boxes is None:
            raise ValueError("it needs `detections` or `boxes`")
        listed = parsed.detections or []
        table = np.array([self._table_row(one) for one in listed], np.float64).reshape(-1, 6)
        if parsed.boxes is not None:
            table = np.concatenate([table, self._unpacked(parsed.boxes)])
        if not np.isfinite(table).all():
            raise ValueError("a number is not finite")
        if (table[:, 2:4] < 0).any():
            raise ValueError("a box has a negative width or height")
        # What has the score 0 only fills a list of fixed length, and may hold anything.
        is_box = table[:, :4].any(axis=1) & (table[:, 4] != 0)
        self._watch.see_boxes(_bounded(table[is_box, :4]), placement)

        kept = np.sort(np.argsort(-table[:, 4], kind="stable")[:MOST_PER_FRAME])
        size = np.array([self._images.widths[row], self._images.heights[row]])
        scale, origin = size / (placement.width, placement.height), (placement.left, placement.top)

        def mapped(points: Any) -> NDArray[np.float64]:
            return _bounded((_bounded(points) - origin) * scale)

        table = table[kept]
        table[:, :2] = mapped(table[:, :2])
        table[:, 2:4] = _bounded(_bounded(table[:, 2:4]) * scale)
        if parsed.clip:
            self._clip(table, size)
        shapes = {}
        for place, index in enumerate(kept[kept < len(listed)].tolist()):
            if (one := listed[index]).box is None:
                if one.score:
                    self._watch.see(_bounded(one.point or one.polygon))
                shapes[place] = {
                    "point" if one.point else "polygon": mapped(one.point or one.polygon).tolist()
                }
        self._found[row] = _Found(table, shapes)
        self._count += len(table)
        if self._count > MOST_IN_ALL:
            raise ModelFailed("output_size", f"A run may have {MOST_IN_ALL:,} detections. Drop the weakest.")

    def write(self, path: Path) -> None:
        self._watch.conclude()
        write_json_list(path, (msgspec.json.encode(self._results(row)) for row in sorted(self._found)))

    def _results(self, row: int) -> list[dict[str, Any]]:
        table, shapes = self._found[row]
        image_id = int(self._images.ids[row])
        # Finer digits mean nothing, and would double the file.
        boxes = table[:, :4].round(4).tolist()
        return [
            {
                "image_id": image_id,
                "category_id": self._classes[int(position)].id,
                **(shapes.get(place) or {"bbox": boxes[place]}),
                "score": score,
            }
            for place, (score, position) in enumerate(table[:, 4:].tolist())
        ]

    def _clip(self, table: NDArray[np.float64], size: NDArray[Any]) -> None:
        """An intersection's box stays whole, as its label's does."""
        cut = ~self._is_point[table[:, 5].astype(int)]
        start, end = table[cut, :2].clip(0, size), (table[cut, :2] + table[cut, 2:4]).clip(0, size)
        table[cut, :2], table[cut, 2:4] = start, end - start

    def _table_row(self, one: _Detection) -> tuple[float, ...]:
        position = self._positions.get(one.of.casefold() if isinstance(one.of, str) else one.of)
        if position is None:
            raise ValueError(f"there is no class {quoted(one.of)}. {self._known_classes()}")
        if [one.box, one.point, one.polygon].count(None) != 2:
            raise ValueError("a detection has exactly one of `box`, `point` and `polygon`")
        name, shape = self._classes[position].name, "point" if one.point else "polygon"
        if one.box is None and geometry_of(name) != shape:
            raise ValueError(f"the class {quoted(name)} takes no `{shape}`. Give its `box`")
        return (*(one.box or (0, 0, 0, 0)), one.score, position)

    def _unpacked(self, boxes: PackedArray) -> NDArray[Any]:
        table = boxes.unpack()
        if table.size and table.shape[1:] != (6,):
            raise ValueError(f"`boxes` has the shape {boxes.shape}, but needs six values in each row")
        table = table.reshape(-1, 6)
        if not np.isin(table[:, 5], np.arange(len(self._classes))).all():
            raise ValueError(f"the last value of a row in `boxes` is not a class. {self._known_classes()}")
        return table

    def _known_classes(self) -> str:
        return "The classes are " + ", ".join(f"{n} {known.name}" for n, known in enumerate(self._classes))
