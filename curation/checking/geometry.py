"""Faults in the shapes of one image's labels."""

import itertools
from collections.abc import Iterator, Sequence

from curation.checking.findings import Finding
from curation.checking.reading import Placed
from evaluator.splits.image_entries import ImageEntry
from evaluator.splits.torso_geometry import Outline, Point

_BORDER_PIXELS = 2
_NEARLY_SAME = 0.9
"""The overlap of two boxes, above which they are hardly two objects."""


def check_shapes(image: ImageEntry, labels: Sequence[Placed]) -> Iterator[Finding]:
    for label in labels:
        for kind, fault, mend in _own_faults(label.outline, image.width, image.height):
            yield Finding(kind, image.name, f"The {_named(label)} {fault}.", mend)
    for first, second in itertools.combinations(labels, 2):
        if _overlap(first.outline, second.outline) >= _NEARLY_SAME:
            yield _coincidence(image.name, first, second)


def _own_faults(outline: Outline, width: int, height: int) -> Iterator[tuple[str, str, str]]:
    x, y, across, down = outline.box
    size = f"the image of {width} × {height}"
    if outline.is_point:
        if not (-1e-6 <= x + across / 2 <= width + 1e-6 and -1e-6 <= y + down / 2 <= height + 1e-6):
            yield "outside", f"lies outside {size}", "Move or remove it, or correct the image's size."
    elif x >= width or y >= height or (x < 0 and x + across <= 0) or (y < 0 and y + down <= 0):
        yield "outside", f"lies outside {size}", "Move or remove it, or correct the image's size."
    elif (past := max(-x, -y, x + across - width, y + down - height)) > _BORDER_PIXELS:
        yield "partly-outside", f"passes {size} by {past:g} pixels", "Cut it at the border."
    if not across or not down or (outline.polygon and _is_flat(outline.polygon)):
        yield "no-size", "has no area", "Draw it again, or remove it."
    elif outline.polygon and _is_crossed(outline.polygon):
        yield "crossed", "has sides that cross", "Give its corners in their order around it."


def _coincidence(image: str, first: Placed, second: Placed) -> Finding:
    is_same = first.outline.box == second.outline.box
    if first.class_name != second.class_name and is_same:
        cause = f"The {_named(first)} is also labelled as {second.class_name} ({second.place})."
        return Finding("contradiction", image, cause, "Keep the right one.")
    if is_same:
        cause = f"The {_named(first)} stands twice (also {second.place}), so a perfect detector misses one."
        return Finding("duplicate", image, cause, "Remove one of the two.")
    cause = f"The {_named(first)} and the {_named(second)} nearly coincide."
    return Finding("near-duplicate", image, cause, "If they are one object, remove one of the two.")


def _named(label: Placed) -> str:
    x, y, across, down = label.outline.box
    return f"{label.class_name} at ({x + across / 2:g}, {y + down / 2:g}) in {label.place}"


def _overlap(first: Outline, second: Outline) -> float:
    (x1, y1, w1, h1), (x2, y2, w2, h2) = first.box, second.box
    across, down = min(x1 + w1, x2 + w2) - max(x1, x2), min(y1 + h1, y2 + h2) - max(y1, y2)
    return across * down / (w1 * h1 + w2 * h2 - across * down) if across > 0 and down > 0 else 0


def _turn(a: Point, b: Point, c: Point) -> float:
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])


def _is_flat(polygon: Sequence[Point]) -> bool:
    return not any(_turn(*three) for three in itertools.combinations(polygon, 3))


def _is_crossed(polygon: Sequence[Point]) -> bool:
    """Convex, it turns one way at all four corners. Concave, at three. Crossed, at two."""
    turns = [_turn(polygon[corner - 2], polygon[corner - 1], polygon[corner]) for corner in range(4)]
    return sum(turn > 0 for turn in turns) == sum(turn < 0 for turn in turns) == 2
