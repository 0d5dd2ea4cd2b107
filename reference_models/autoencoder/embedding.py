"""Trains the autoencoder on images, and gives each image's latent vector and reconstruction error."""

import hashlib
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from evaluator.errors import Refused
from evaluator.splits.pictures import read_thumbnails
from reference_models.autoencoder.network import LATENT_DIMENSIONS, SIZE, Autoencoder
from reference_models.checkpoints import Checkpoint, read_checkpoint
from reference_models.plan import Plan
from reference_models.progress import progress_bar
from reference_models.training import Batch, Task, train

_NAME = "autoencoder"
_BATCH_SIZE = 32
_LEARNING_RATE = 0.003
_EPOCHS, _FEWEST_STEPS, _MOST_STEPS = 3, 100, 4000
_RECONSTRUCTION_WEIGHT = 10_000
"""Of the mean squared error against the mean divergence, as the dataset's authors set it."""
_LARGEST_LOG_VARIANCE = 8


class Embedding(NamedTuple):
    latents: NDArray[np.float32]
    errors: NDArray[np.float64]
    """The mean squared difference between an image and its reconstruction, for pixels from 0 to 1."""


def train_and_embed(files: Sequence[Path], checkpoint: Path, *, steps: int | None, seed: int) -> Embedding:
    """Resumes the training in `checkpoint`, if there is one."""
    steps = steps or min(max(_EPOCHS * len(files) // _BATCH_SIZE, _FEWEST_STEPS), _MOST_STEPS)
    # Not in the system's temporary folder, which may be memory: 44,000 images take 1.9 GB.
    with tempfile.TemporaryFile(dir=checkpoint.parent) as cache:
        images, digest = _cached(files, cache)

        def batch(rows: NDArray[np.int64], random: np.random.Generator) -> Batch:
            return images[rows], random.standard_normal((len(rows), LATENT_DIMENSIONS), np.float32)

        task = Task(Autoencoder, len(files), batch, _loss, {"model": _NAME, "images": digest})
        model, _ = train(task, Plan(steps, _BATCH_SIZE, _LEARNING_RATE, seed), checkpoint=checkpoint)
        return _embed(model, images)


def embed_with(checkpoint: Path, files: Sequence[Path], scratch: Path) -> Embedding:
    model = Autoencoder().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    model.load_state_dict(_finished(checkpoint).model)
    with tempfile.TemporaryFile(dir=scratch) as cache:
        return _embed(model.eval(), _cached(files, cache)[0])


def _finished(checkpoint: Path) -> Checkpoint:
    foreign = Refused(f"{checkpoint} is no autoencoder, or damaged. Give one that `split select` saved.")
    try:
        saved = read_checkpoint(checkpoint)
    except Refused:
        raise foreign from None
    if saved.settings.get("model") != _NAME:
        raise foreign
    if str(len(saved.losses)) != saved.settings["steps"]:
        raise Refused(f"{checkpoint} is from an unfinished training. Repeat the command that began it.")
    return saved


def _cached(files: Sequence[Path], cache: IO[bytes]) -> tuple[NDArray[np.uint8], str]:
    digest = hashlib.sha256()
    with progress_bar("Reading images", len(files)) as advance:
        for pixels in read_thumbnails(files, SIZE):
            cache.write(pixels.data)
            digest.update(pixels.data)
            advance("")
    cache.flush()
    return np.memmap(cache, np.uint8, "r", shape=(len(files), SIZE[1], SIZE[0], 3)), digest.hexdigest()


def _as_input(pixels: Tensor) -> Tensor:
    return pixels.permute(0, 3, 1, 2) / 255


def _loss(model: Autoencoder, batch: Sequence[Tensor]) -> Tensor:
    images, noise = _as_input(batch[0]), batch[1]
    mean, log_variance = model.encode(images)
    log_variance = log_variance.clamp(max=_LARGEST_LOG_VARIANCE)
    error = torch.nn.functional.mse_loss(model.decode(mean + noise * (log_variance / 2).exp()), images)
    divergence = (mean.square() + log_variance.exp() - log_variance - 1).mean() / 2
    return _RECONSTRUCTION_WEIGHT * error + divergence


@torch.inference_mode()
def _embed(model: Autoencoder, images: NDArray[np.uint8]) -> Embedding:
    found = Embedding(np.empty((len(images), LATENT_DIMENSIONS), np.float32), np.empty(len(images)))
    starts = range(0, len(images), _BATCH_SIZE)
    with progress_bar("Encoding batches", len(starts)) as advance:
        for start in starts:
            rows = slice(start, start + _BATCH_SIZE)
            batch = _as_input(torch.tensor(images[rows]))
            mean, _ = model.encode(batch)
            found.latents[rows] = mean.numpy()
            found.errors[rows] = (model.decode(mean) - batch).square().mean((1, 2, 3)).numpy()
            advance("")
    return found
