"""The frames of any track whose model is shown whole camera images."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import msgspec
import numpy as np
from numpy.typing import NDArray

from evaluator.errors import Refused
from evaluator.sandbox.fitting import read_image
from evaluator.sandbox.model_side import Frame, Frames, Recorder
from evaluator.splits.split import Images, ObjectClass, Split
from evaluator.text import quoted

INPUT_PREFIX = "input_"
"""A split declares an extra input with a metadata key that starts so. No other metadata reaches a model."""

_PRACTICE_SIZES = ((640, 480), (1920, 1080), (640, 480), (620, 480), (640, 480), (480, 640), (640, 480))
_COMMON_ENOUGH = 5
_GRASS, _WHITE, _BLACK = (50, 130, 40), (245, 245, 245), (25, 25, 25)


class ImageModels:
    def __init__(self, recorder: Callable[[Images, Sequence[ObjectClass]], Recorder]) -> None:
        self._recorder = recorder

    def frames(self, split: Split, image_files: Sequence[Path | None]) -> Frames:
        files = [file for file in image_files if file]
        if len(files) < len(split.images):
            example = quoted(split.images.names[list(image_files).index(None)])
            raise Refused(
                f"A model needs the split's images, but {len(split.images) - len(files):,} of "
                f"{len(split.images):,} are missing, such as {example}. Put them in images/ by the labels."
            )
        metadata = split.images.metadata
        return self._frames(
            split, split.images, lambda row: Frame(read_image(files[row]), _inputs(metadata[row]))
        )

    def practice_frames(self, split: Split) -> Frames:
        widths, heights = np.array(_PRACTICE_SIZES, np.int32).T
        ids = np.arange(len(widths), dtype=np.int64)
        images = Images(ids, tuple(map(str, ids)), widths, heights, ({},) * len(ids))
        inputs = _inputs({key: _typical_value(split.images, key) for key in _input_keys(split.images)})
        return self._frames(split, images, lambda row: Frame(_practice_image(row), inputs))

    def _frames(self, split: Split, images: Images, load: Callable[[int], Frame]) -> Frames:
        return Frames(
            track=split.track,
            classes=[known.name for known in split.classes],
            inputs=[key.removeprefix(INPUT_PREFIX) for key in _input_keys(split.images)],
            rows=range(len(images)),
            load=load,
            keypoints=split.classes[0].keypoints,
            new_recorder=partial(self._recorder, images, split.classes),
        )


def _input_keys(images: Images) -> list[str]:
    return sorted({key for metadata in images.metadata for key in metadata if key.startswith(INPUT_PREFIX)})


def _inputs(metadata: Mapping[str, str]) -> dict[str, Any]:
    declared = {key: text for key, text in metadata.items() if key.startswith(INPUT_PREFIX)}
    return {key.removeprefix(INPUT_PREFIX): _as_value(text) for key, text in declared.items()}


def _as_value(text: str) -> Any:
    """Metadata is kept as text, but a model wants numbers and lists as such."""
    try:
        return msgspec.json.decode(text)
    except msgspec.DecodeError:
        return text


def _typical_value(images: Images, key: str) -> str:
    """One that many images share, such as a camera's name, or else one with its numbers taken out."""
    [(text, count)] = Counter(metadata[key] for metadata in images.metadata if key in metadata).most_common(1)
    return text if count >= _COMMON_ENOUGH else re.sub(r"\d+", "0", text)


def _practice_image(row: int) -> NDArray[np.uint8]:
    """Grass, a line and a ball: enough to take a model down its usual paths."""
    random = np.random.default_rng(row)
    width, height = _PRACTICE_SIZES[row]
    image = random.integers(0, 20, (height, width, 3), np.uint8)
    image += np.array(_GRASS, np.uint8)
    left, right = random.integers(0, height // 3, 2).tolist()
    cv2.line(image, (0, left), (width, right), _WHITE, height // 100)
    radius = int(random.integers(height // 30, height // 12))
    centre = int(random.integers(radius, width - radius)), int(random.integers(height // 2, height - radius))
    cv2.circle(image, centre, radius, _WHITE, cv2.FILLED)
    cv2.circle(image, centre, radius // 3, _BLACK, cv2.FILLED)
    return image
