"""A split as training examples. Each image is decoded once, and kept on disk at the network's size."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import IO

import numpy as np
from numpy.typing import NDArray

from evaluator.budget.darknet_layers import Network
from evaluator.errors import Refused
from evaluator.sandbox.onnx_runner.class_order import LEFT_OUT, split_positions
from evaluator.splits.object_labels import ObjectLabels
from evaluator.splits.split import LocatedSplit
from reference_models.images import decode_images
from reference_models.yolo.augmentation import Pixels, augment
from reference_models.yolo.detector import Floats
from reference_models.yolo.submission import frame_format


@dataclass(frozen=True, eq=False)
class Examples:
    images: Pixels
    image_rows: NDArray[np.int32]
    """This and what follows have a row per label, in the order of the images."""
    classes: NDArray[np.int64]
    boxes: Floats
    """Centres and sizes in pixels of the network's input."""
    is_point: NDArray[np.bool_]

    def batch(self, rows: NDArray[np.int64], random: np.random.Generator) -> tuple[Pixels, Floats]:
        """Augmented images, and their labels as the loss takes them."""
        images, labels = [], []
        for position, row in enumerate(rows):
            own = slice(*self.image_rows.searchsorted(np.array([row, row + 1], np.int32)))
            image, boxes, kept = augment(self.images[row], self.boxes[own], self.is_point[own], random)
            images.append(image)
            labels.append(np.column_stack([np.full(len(boxes), position), self.classes[own], boxes])[kept])
        return np.stack(images), np.concatenate(labels, dtype=np.float32)

    def digest(self) -> str:
        """Of the labels, which tell one split from another."""
        return hashlib.sha256(
            self.image_rows.tobytes() + self.classes.tobytes() + self.boxes.tobytes()
        ).hexdigest()


def load_examples(
    located: LocatedSplit, network: Network, classes: Sequence[str], cache: IO[bytes]
) -> Examples:
    """`classes` is the network's own order. Labels of other classes are left out."""
    split, labels = located.split, ObjectLabels(**located.split.labels)
    numbers = np.full(len(split.classes), LEFT_OUT)
    for number, position in enumerate(split_positions(classes, [known.name for known in split.classes])):
        if position != LEFT_OUT:
            numbers[position] = number
    used = (numbers[labels.class_rows] != LEFT_OUT) & ~labels.crowd & (labels.boxes[:, 2:] > 0).all(1)
    if not used.any():
        raise Refused(f"{located.labels_file} has no labels to learn from. Train on a labelled split.")

    images, placements = decode_images(located, frame_format(network), cache)
    rows, boxes = labels.image_rows[used], labels.boxes[used]
    scale = (placements[:, 2:] / np.column_stack([split.images.widths, split.images.heights]))[rows]
    centres = (boxes[:, :2] + boxes[:, 2:] / 2) * scale + placements[rows, :2]
    fitted = np.hstack([centres, boxes[:, 2:] * scale], dtype=np.float32)
    return Examples(images, rows, numbers[labels.class_rows[used]], fitted, labels.is_point[used])
