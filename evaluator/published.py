"""Figures that others have published for TORSO-21's test splits. None of them was measured by us."""

from typing import NamedTuple


class PublishedRow(NamedTuple):
    name: str
    source: str
    flops: int
    classes: dict[str, dict[str, float]]
    """Fractions, by class name and metric key. The paper has no `ap`."""


TABLE_3_CLASSES = (
    "ball",
    "goalpost",
    "robot",
    "T-Intersection",
    "L-Intersection",
    "X-Intersection",
    "crossbar",
)
"""In the order of the paper's columns, where T comes before L."""
TABLE_3_METRICS = ("iou", "ap50", "ap75")

_SOURCE = "Bestmann et al., TORSO-21 Dataset: Typical Objects in RoboCup Soccer 2021, Table 3"
_FLOPS = {"YOLOv4": 127_000_000_000, "YOLOv4-tiny": 6_790_000_000}


def _row(name: str, *lines: tuple[float, ...]) -> PublishedRow:
    """Takes a line of percentages per metric. The real images have no crossbar labels."""
    classes = {
        class_name: {
            metric: round(percent / 100, 3) for metric, percent in zip(TABLE_3_METRICS, column, strict=True)
        }
        for class_name, column in zip(TABLE_3_CLASSES, zip(*lines, strict=True), strict=False)
    }
    return PublishedRow(name, _SOURCE, _FLOPS[name], classes)


PUBLISHED: dict[str, tuple[PublishedRow, ...]] = {
    "torso-21-reality": (
        _row(
            "YOLOv4",
            (91.1, 70.0, 91.7, 77.3, 79.2, 83.6),
            (98.8, 91.9, 96.0, 95.1, 94.4, 93.5),
            (89.7, 54.9, 72.7, 23.6, 23.8, 23.1),
        ),
        _row(
            "YOLOv4-tiny",
            (89.2, 69.9, 89.3, 75.5, 75.8, 82.2),
            (97.5, 89.6, 91.4, 89.8, 88.8, 92.6),
            (80.0, 42.9, 47.7, 43.3, 39.7, 38.9),
        ),
    ),
    "torso-21-simulation": (
        _row(
            "YOLOv4",
            (88.5, 51.2, 87.2, 70.5, 69.3, 78.9, 58.1),
            (92.1, 94.2, 93.7, 97.9, 97.2, 98.6, 89.5),
            (84.6, 76.4, 82.7, 86.7, 87.1, 91.1, 66.2),
        ),
        _row(
            "YOLOv4-tiny",
            (85.1, 51.4, 82.5, 63.1, 60.9, 73.2, 58.9),
            (80.4, 91.0, 83.5, 89.8, 85.8, 91.7, 91.2),
            (59.5, 64.8, 57.8, 55.4, 50.6, 63.4, 59.2),
        ),
    ),
}
