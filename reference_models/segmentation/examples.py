"""A split's images and masks at the network's size."""

from typing import IO, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from evaluator.sandbox.frame_protocol import FrameFormat, Pixels
from evaluator.splits.split import LocatedSplit
from evaluator.tracks.segmentation.labels import label_of
from evaluator.tracks.segmentation.masks import size_of
from evaluator.tracks.segmentation.tiles import unpack_values
from evaluator.tracks.segmentation.values import LabelMap
from reference_models.images import decode_images, relight


class Examples(NamedTuple):
    images: Pixels
    masks: LabelMap

    def batch(self, rows: NDArray[np.int64], random: np.random.Generator) -> tuple[Pixels, LabelMap]:
        """In other light, and half of them mirrored."""
        images, masks = [], []
        for row in rows:
            image, mask = relight(self.images[row], random), self.masks[row]
            is_mirrored = random.random() < 0.5
            images.append(cv2.flip(image, 1) if is_mirrored else image)
            masks.append(cv2.flip(mask, 1) if is_mirrored else mask)
        return np.stack(images), np.stack(masks)


def load_examples(located: LocatedSplit, size: tuple[int, int], cache: IO[bytes]) -> Examples:
    images, _ = decode_images(located, FrameFormat(*size), cache)
    split = located.split
    for row in range(len(images)):
        values = unpack_values(label_of(split, row), *size_of(split.images, row))
        cache.write(cv2.resize(values, size, interpolation=cv2.INTER_NEAREST_EXACT).tobytes())
    cache.flush()
    return Examples(images, np.memmap(cache, np.uint8, "r", images.nbytes, images.shape[:3]))
