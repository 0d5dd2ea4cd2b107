"""TORSO-21's pixel IoU. Shapes are painted as row spans, 64 pixels to a word, and only where they lie."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaluator.compiled import kernel
from evaluator.matching import cell_starts, cells_of
from evaluator.predictions.detections import Detections
from evaluator.splits.object_labels import ObjectLabels
from evaluator.splits.split import Split
from evaluator.splits.torso_classes import geometry_of
from evaluator.threads import THREADS, in_threads

_ALL = np.uint64(2**64 - 1)


class Shapes(NamedTuple):
    """The labels or the confident detections, by image and class. The columns are those of `Detections`."""

    starts: NDArray[np.int64]
    boxes: NDArray[np.float64]
    polygon_rows: NDArray[np.int32]
    polygons: NDArray[np.float64]


def shapes_of(
    split: Split, objects: ObjectLabels | Detections, rows: NDArray[np.int64], boxes: NDArray[np.float64]
) -> Shapes:
    """`boxes` has one for each of `rows`."""
    cells = cells_of(objects, len(split.classes))[rows]
    order = np.argsort(cells, kind="stable")
    starts = cell_starts(cells, len(split.images) * len(split.classes))
    return Shapes(starts, boxes[order], objects.polygon_rows[rows[order]], objects.polygons)


def paper_ious(
    split: Split, labels: ObjectLabels, detections: Detections, confident: NDArray[np.int64]
) -> NDArray[np.float64]:
    """By image and class."""
    return shape_ious(
        split,
        shapes_of(split, labels, np.arange(len(labels.boxes)), labels.boxes),
        shapes_of(split, detections, confident, detections.boxes[confident]),
        np.array([geometry_of(known.name) == "ellipse" for known in split.classes]),
    )


def shape_ious(
    split: Split, labelled: Shapes, predicted: Shapes, round_classes: NDArray[np.bool_]
) -> NDArray[np.float64]:
    images = split.images
    ious = np.ones((len(images), len(split.classes)))

    def compare(cells: NDArray[np.int64]) -> None:
        # A column of words lies in one piece, as most shapes are taller than 64 pixels are wide.
        canvas = np.zeros((2, images.widths.max() // 64 + 1, images.heights.max()), np.uint64)
        sides, scratch = (labelled, predicted), (np.empty(4), np.empty((2, images.heights.max()), np.int64))
        _compare(cells, sides, round_classes, images.widths, images.heights, canvas, *scratch, ious)

    in_threads(compare, np.array_split(np.arange(ious.size), 2 * THREADS))
    return ious


@kernel
def _compare(
    cells: NDArray[np.int64],
    sides: tuple[Shapes, Shapes],
    round_classes: NDArray[np.bool_],
    widths: NDArray[np.int32],
    heights: NDArray[np.int32],
    canvas: NDArray[np.uint64],
    crossings: NDArray[np.float64],
    spans: NDArray[np.int64],
    ious: NDArray[np.float64],
) -> None:
    classes = len(round_classes)
    for cell in cells:
        image, class_row = cell // classes, cell % classes
        width, height = int(widths[image]), int(heights[image])
        left, top, right, bottom = width, height, 0, 0
        for side in range(2):
            starts, boxes, polygon_rows, polygons = sides[side]
            for row in range(starts[cell], starts[cell + 1]):
                x, y, across, down = boxes[row, 0], boxes[row, 1], boxes[row, 2], boxes[row, 3]
                polygon = polygon_rows[row]
                if polygon >= 0:
                    x0, y0, x1, y1 = _paint_polygon(canvas, side, polygons, polygon, width, height, crossings)
                elif round_classes[class_row]:
                    x0, y0, x1, y1 = _paint_ellipse(canvas, side, x, y, across, down, width, height, spans)
                else:
                    x0, x1 = _first_pixel(x, width), _first_pixel(x + across, width)
                    y0, y1 = _first_pixel(y, height), _first_pixel(y + down, height)
                    _fill(canvas, side, x0, y0, x1, y1)
                left, top, right, bottom = min(left, x0), min(top, y0), max(right, x1), max(bottom, y1)
        both, either = 0, 0
        for word in range(left >> 6, (right + 63) >> 6):
            for line in range(np.uint64(top), np.uint64(bottom)):
                both += _count_bits(canvas[0, word, line] & canvas[1, word, line])
                either += _count_bits(canvas[0, word, line] | canvas[1, word, line])
                canvas[0, word, line] = canvas[1, word, line] = 0
        if either:
            ious[image, class_row] = both / either


@kernel
def _first_pixel(edge: float, size: int) -> int:
    """The first pixel whose centre is at or past the edge, from 0 to `size`."""
    return int(np.ceil(min(edge - 0.5, size))) if edge > 0.5 else 0


@kernel
def _fill(canvas: NDArray[np.uint64], side: int, left: int, top: int, right: int, bottom: int) -> None:
    """Right and bottom are outside."""
    if left >= right:
        return
    first, last = left >> 6, (right - 1) >> 6
    for word in range(first, last + 1):
        bits = _ALL << np.uint64(left & 63) if word == first else _ALL
        bits &= _ALL >> np.uint64(-right & 63) if word == last else _ALL
        for line in range(np.uint64(top), np.uint64(bottom)):
            canvas[side, word, line] |= bits


@kernel
def _paint_ellipse(
    canvas: NDArray[np.uint64],
    side: int,
    x: float,
    y: float,
    across: float,
    down: float,
    width: int,
    height: int,
    spans: NDArray[np.int64],
) -> tuple[int, int, int, int]:
    """Returns the corners of what it painted."""
    top, bottom = _first_pixel(y, height), _first_pixel(y + down, height)
    left, right = width, 0
    for line in range(top, bottom):
        offset = (line + 0.5 - (y + down / 2)) / (down / 2)
        reach = across / 2 * np.sqrt(max(1 - offset * offset, 0.0))
        start, end = _first_pixel(x + across / 2 - reach, width), _first_pixel(x + across / 2 + reach, width)
        spans[0, line], spans[1, line] = start, end
        left, right = min(left, start), max(right, end)
    for word in range(left >> 6, (right + 63) >> 6):
        for at in range(np.uint64(top), np.uint64(bottom)):
            from_start = _bits_from(spans[0, at] - 64 * word)
            canvas[side, word, at] |= from_start & ~_bits_from(spans[1, at] - 64 * word)
    return left, top, right, bottom


@kernel
def _bits_from(position: int) -> np.uint64:
    """A word's bits from that position on, which may lie outside it."""
    return _ALL << np.uint64(max(position, 0)) if position < 64 else np.uint64(0)


@kernel
def _paint_polygon(
    canvas: NDArray[np.uint64],
    side: int,
    polygons: NDArray[np.float64],
    row: int,
    width: int,
    height: int,
    crossings: NDArray[np.float64],
) -> tuple[int, int, int, int]:
    """By the even-odd rule. Returns the corners of what it painted."""
    left, top, right, bottom = width, height, 0, 0
    for corner in range(4):
        line = _first_pixel(polygons[row, corner, 1], height)
        top, bottom = min(top, line), max(bottom, line)
    for line in range(top, bottom):
        centre, count = line + 0.5, 0
        for corner in range(4):
            x0, y0 = polygons[row, corner, 0], polygons[row, corner, 1]
            x1, y1 = polygons[row, (corner + 1) & 3, 0], polygons[row, (corner + 1) & 3, 1]
            if (y0 <= centre) != (y1 <= centre):
                crossing, place = x0 + (centre - y0) * (x1 - x0) / (y1 - y0), count
                while place and crossings[place - 1] > crossing:
                    crossings[place] = crossings[place - 1]
                    place -= 1
                crossings[place] = crossing
                count += 1
        for pair in range(0, count, 2):
            start, end = _first_pixel(crossings[pair], width), _first_pixel(crossings[pair + 1], width)
            _fill(canvas, side, start, line, end, line + 1)
            left, right = min(left, start), max(right, end)
    return left, top, right, bottom


@kernel
def _count_bits(word: np.uint64) -> int:
    """The compiler turns this well-known form into one instruction."""
    word -= (word >> np.uint64(1)) & np.uint64(0x5555555555555555)
    word = (word & np.uint64(0x3333333333333333)) + ((word >> np.uint64(2)) & np.uint64(0x3333333333333333))
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64((word * np.uint64(0x0101010101010101)) >> np.uint64(56))  # type: ignore[return-value]
