"""A split's images for training: decoded once, and shown in changing light."""

from concurrent.futures import ThreadPoolExecutor
from typing import IO

import cv2
import numpy as np
from numpy.typing import NDArray

from evaluator.errors import Refused
from evaluator.sandbox.failures import SandboxFault
from evaluator.sandbox.fitting import fit
from evaluator.sandbox.frame_protocol import FrameFormat, Pixels
from evaluator.sandbox.model_side import Placement
from evaluator.sandbox.workspaces import usable_cores
from evaluator.splits.split import LocatedSplit
from evaluator.tracks import get_track
from reference_models.progress import progress_bar

_LUMA = np.array([0.299, 0.587, 0.114])


def decode_images(
    located: LocatedSplit, wanted: FrameFormat, cache: IO[bytes]
) -> tuple[Pixels, NDArray[np.int64]]:
    """The images as a model gets them, mapped from `cache`, and each one's placement in its frame."""
    frames = get_track(located.split.track).models.frames(located.split, located.image_files())

    def load(row: int) -> tuple[Pixels, Placement]:
        try:
            image, inputs = frames.load(row)
        except SandboxFault as fault:
            raise Refused(str(fault)) from None
        assert image is not None
        return fit(image, None, wanted, inputs.get("distance", 0))

    placements = []
    pool = ThreadPoolExecutor(len(usable_cores()))
    try:
        with progress_bar("Reading images", len(frames.rows)) as advance:
            for pixels, placement in pool.map(load, frames.rows):
                # Written and not mapped: a full disk is then an error, and not a crash.
                cache.write(pixels.tobytes())
                placements.append(placement)
                advance("")
    finally:
        pool.shutdown(cancel_futures=True)
    cache.flush()
    return np.memmap(cache, np.uint8, "r", shape=(len(placements), *pixels.shape)), np.array(placements)


def relight(image: Pixels, random: np.random.Generator) -> Pixels:
    """Exposure, contrast, white balance and saturation."""
    channels = image.shape[2]
    gains = np.exp(random.uniform(-0.3, 0.3) + random.uniform(-0.12, 0.12, (channels, 1)))
    saturation = np.exp(random.uniform(-0.5, 0.3))
    mix = saturation * np.eye(3) + (1 - saturation) * _LUMA if channels == 3 else np.eye(1)
    matrix = np.column_stack([gains * mix, np.full(channels, random.uniform(-15, 15))])
    return np.asarray(cv2.transform(image, matrix), np.uint8).reshape(image.shape)
