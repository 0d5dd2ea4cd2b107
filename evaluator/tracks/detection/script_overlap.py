"""Pixel IoU as the script of TORSO-21's authors computes it: whole pixels, both edges in, no ellipses."""

import cv2
import numpy as np
from numpy.typing import NDArray

from evaluator.predictions.detections import Detections
from evaluator.splits.object_labels import ObjectLabels
from evaluator.splits.split import Images, Split
from evaluator.tracks.detection.pixel_overlap import Shapes, shape_ious, shapes_of

_POINT_REACH = 0.03
_OPENCV_LIMIT = 2**15
"""OpenCV walks every row from a polygon's top, also far above the image."""


def script_ious(
    split: Split, labels: ObjectLabels, detections: Detections, confident: NDArray[np.int64]
) -> NDArray[np.float64]:
    """By image and class."""
    label_boxes, boxes = labels.boxes, np.trunc(detections.boxes[confident])
    labelled = _whole_pixels(split, labels, np.arange(len(label_boxes)), _truncated(_corners(label_boxes)))
    predicted = _whole_pixels(split, detections, confident, _corners(boxes))
    ious = shape_ious(split, labelled, predicted, np.zeros(len(split.classes), bool))
    for cell in np.union1d(_cells_with_polygons(labelled), _cells_with_polygons(predicted)).tolist():
        image, class_row = divmod(cell, len(split.classes))
        ious[image, class_row] = _opencv_iou((labelled, predicted), cell, split.images, image)
    return ious


def _corners(boxes: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])


def _truncated(coordinates: NDArray[np.float64]) -> NDArray[np.float64]:
    """For corners and centres recovered from a box, where 100 may have become 99.99999999999999."""
    return np.trunc(coordinates.round(6))


def _whole_pixels(
    split: Split, objects: ObjectLabels | Detections, rows: NDArray[np.int64], corners: NDArray[np.float64]
) -> Shapes:
    is_point = objects.is_point[rows]
    points = objects.boxes[rows[is_point]]
    images = objects.image_rows[rows[is_point]]
    centres = _truncated(points[:, :2] + points[:, 2:] / 2)
    reach = np.trunc(
        np.column_stack([split.images.widths[images], split.images.heights[images]]) * _POINT_REACH
    )
    corners[is_point] = np.hstack([centres - reach, centres + reach])
    return shapes_of(split, objects, rows, np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2] + 1]))


def _cells_with_polygons(shapes: Shapes) -> NDArray[np.int64]:
    return np.searchsorted(shapes.starts, np.flatnonzero(shapes.polygon_rows >= 0), side="right") - 1


def _opencv_iou(sides: tuple[Shapes, Shapes], cell: int, images: Images, image: int) -> float:
    """These rules define a polygon by what OpenCV paints. It does so on a window around the shapes."""
    outlines = [
        [_outline(shapes, row) for row in range(shapes.starts[cell], shapes.starts[cell + 1])]
        for shapes in sides
    ]
    points = np.concatenate(outlines[0] + outlines[1])
    origin = np.maximum(points.min(axis=0), 0)
    width, height = np.minimum(points.max(axis=0) + 1, (images.widths[image], images.heights[image])) - origin
    if width <= 0 or height <= 0:
        return 1.0
    masks = np.zeros((2, height, width), np.uint8)
    for mask, side in zip(masks, outlines, strict=True):
        for outline in side:
            if len(outline) == 2:
                cv2.rectangle(
                    mask, (outline[0] - origin).tolist(), (outline[1] - origin).tolist(), (1,), cv2.FILLED
                )
            else:
                cv2.fillConvexPoly(mask, outline - origin, (1,))
    either = np.count_nonzero(masks[0] | masks[1])
    return float(np.count_nonzero(masks[0] & masks[1]) / either) if either else 1.0


def _outline(shapes: Shapes, row: int) -> NDArray[np.int32]:
    """A polygon's points, or a box's first and last pixel."""
    x, y, width, height = shapes.boxes[row]
    polygon = shapes.polygon_rows[row]
    points = shapes.polygons[polygon] if polygon >= 0 else np.array([[x, y], [x + width - 1, y + height - 1]])
    whole: NDArray[np.int32] = points.clip(-_OPENCV_LIMIT, _OPENCV_LIMIT).astype(np.int32)
    return whole
