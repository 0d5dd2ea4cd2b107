"""A pose split as training examples."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from evaluator.errors import Refused
from evaluator.sandbox.frame_protocol import Pixels
from evaluator.skeletons import NAO_KEYPOINTS, mirrored_order, nao_positions
from evaluator.splits.keypoint_labels import KeypointLabels
from evaluator.splits.split import LocatedSplit
from reference_models.images import relight
from reference_models.pose.network import STRIDE
from reference_models.pose.targets import Floats, maps_of

_MIRRORED = mirrored_order(NAO_KEYPOINTS)
_ZOOM = (0.85, 1.25)
_TURN = 12
"""Degrees."""
_SHIFT = 0.1
_BORDER = (114, 114, 114)


def labels_to_learn(located: LocatedSplit) -> tuple[KeypointLabels, list[str]]:
    """The labels and their keypoints' names, both in the NAO's order."""
    labels, (known, *others) = KeypointLabels(**located.split.labels), located.split.classes
    positions = nao_positions(known.keypoints)
    if others or positions is None:
        raise Refused(
            f"{located.labels_file}: OpenPose learns one class with the NAO's 18 keypoints. "
            "Train on such a split."
        )
    if labels.ignored.all():
        raise Refused(f"{located.labels_file} has no keypoints to learn from. Train on a labelled split.")
    order = np.argsort(positions)
    ordered = labels._replace(points=labels.points[:, order], visibility=labels.visibility[:, order])
    return ordered, [known.keypoints[position] for position in order]


@dataclass(frozen=True, eq=False)
class Examples:
    images: Pixels
    image_rows: NDArray[np.int32]
    """This and what follows have a row per label, in the order of the images."""
    points: Floats
    """In pixels of the network's input. NaN where not labelled."""
    corners: Floats
    """Of the box: top left, then bottom right."""
    ignored: NDArray[np.bool_]

    @classmethod
    def of(
        cls, located: LocatedSplit, labels: KeypointLabels, images: Pixels, placements: NDArray[np.int64]
    ) -> Self:
        sizes = np.column_stack([located.split.images.widths, located.split.images.heights])
        rows = labels.image_rows

        def fitted(points: NDArray[np.float64]) -> Floats:
            moved = points * (placements[:, 2:] / sizes)[rows, None] + placements[rows, None, :2]
            return np.asarray(moved, np.float32)

        points = np.where(labels.visibility[..., None] > 0, labels.points, np.nan)
        corners = labels.boxes.reshape(-1, 2, 2).cumsum(axis=1)
        return cls(images, rows, fitted(points), fitted(corners), labels.ignored)

    def batch(self, rows: NDArray[np.int64], random: np.random.Generator) -> list[NDArray[np.generic]]:
        """Augmented images, their heatmaps and fields, and which cells count."""
        return [np.stack(part) for part in zip(*(self._example(row, random) for row in rows), strict=True)]

    def _example(self, row: int, random: np.random.Generator) -> tuple[Pixels, Floats, Floats, Floats]:
        own = slice(*self.image_rows.searchsorted(np.array([row, row + 1], np.int32)))
        height, width = self.images.shape[1:3]
        linear, shift = _random_view(np.array([width, height]), random)
        # OpenCV counts from a pixel's centre, and labels from its corner.
        matrix = np.column_stack([linear, shift + (linear.sum(axis=1) - 1) / 2])
        image = cv2.warpAffine(self.images[row], matrix, (width, height), borderValue=_BORDER)

        ignored, columns, rows = self.ignored[own], width // STRIDE, height // STRIDE
        points = (self.points[own][~ignored] @ linear.T + shift) / STRIDE
        if np.linalg.det(linear) < 0:
            points = points[:, _MIRRORED]
        heatmaps, fields = maps_of(points.astype(np.float32), columns, rows)
        counted = np.ones((1, rows, columns), np.float32)
        for corners in (self.corners[own][ignored] @ linear.T + shift) / STRIDE:
            (left, top), (right, bottom) = np.sort(corners, axis=0).round().clip(0).astype(int)
            counted[:, top:bottom, left:right] = 0
        return relight(np.asarray(image, np.uint8), random), heatmaps, fields, counted


def _random_view(size: NDArray[np.int64], random: np.random.Generator) -> tuple[Floats, Floats]:
    """Zooming and turning blur. Half of the images only move by whole pixels, and stay sharp."""
    linear = np.diag([random.choice([-1.0, 1.0]), 1])
    if random.random() < 0.5:
        zoom = np.exp(random.uniform(*np.log(_ZOOM)))
        linear = cv2.getRotationMatrix2D((0, 0), random.uniform(-_TURN, _TURN), zoom)[:, :2] @ linear
    shift = np.round(size * (0.5 + random.uniform(-_SHIFT, _SHIFT, 2)) - linear @ size / 2)
    return linear.astype(np.float32), shift.astype(np.float32)
