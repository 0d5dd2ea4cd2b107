"""The titles, notes and columns of the detection track's further tables."""

from typing import Literal, NamedTuple

from evaluator.scorecard_types import Column


class Layout(NamedTuple):
    title: str
    note: str
    columns: list[Column]
    chart: Literal["stacked"] | None = None


def _column(
    key: str,
    label: str,
    description: str,
    unit: Literal["fraction", "count", "number", "pixels"] = "fraction",
) -> Column:
    return {"key": key, "label": label, "description": description, "unit": unit}


_WORKING_POINT = "Detections with a score above 0.25 count, and find a label at a box overlap of 0.50."

LAYOUTS = {
    "working_point": Layout(
        "At the working threshold",
        _WORKING_POINT,
        [
            _column("precision", "Precision", "The share of detections that found a label."),
            _column("recall", "Recall", "The share of labels that were found."),
            _column(
                "false_positives_per_image",
                "False positives per image",
                "Detections that found no label, per image.",
                "number",
            ),
            _column(
                "pixel_error",
                "Pixel error",
                "The mean distance between an intersection and the detection that found it.",
                "pixels",
            ),
        ],
    ),
    "thresholds": Layout(
        "Choosing a threshold",
        "Over all score thresholds, at a box overlap of 0.50.",
        [
            _column(
                "recall_at_99_precision",
                "Recall at 99% precision",
                "The most recall that a threshold gives while at most 1 in 100 detections is wrong.",
            ),
            _column(
                "best_threshold", "Best threshold", "The lowest score to keep for the best F1.", "number"
            ),
            _column("best_f1", "F1 there", "The harmonic mean of precision and recall at that threshold."),
        ],
    ),
    "recall": Layout(
        "Recall by kind of object",
        _WORKING_POINT,
        [
            _column("blurred", "Blurred", "Recall of labels that are marked as blurred."),
            _column("concealed", "Concealed", "Recall of labels that are marked as partly concealed."),
            _column("small", "Small", "Recall of boxes under 32 × 32 pixels in area."),
            _column("large", "Large", "Recall of boxes of at least 96 × 96 pixels in area."),
        ],
    ),
    "errors": Layout(
        "Errors by kind",
        _WORKING_POINT,
        [
            _column("missed", "Missed", "Labels that no detection found.", "count"),
            _column("duplicate", "Duplicate", "Further detections of a label that was found.", "count"),
            _column(
                "badly_placed",
                "Badly placed",
                "Detections that overlap a label of their class by 0.10 or more, but less than 0.50.",
                "count",
            ),
            _column("wrong_class", "Wrong class", "Detections on a label of another class.", "count"),
            _column("background", "Background", "Detections where there is no label.", "count"),
        ],
        chart="stacked",
    ),
}
