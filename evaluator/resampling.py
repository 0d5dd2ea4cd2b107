"""The bootstrap: fixed resamples of a part's images, and the intervals that follow from them."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from evaluator.splits.selection import sampling_units
from evaluator.splits.split import Images
from evaluator.threads import in_threads
from evaluator.tracks.protocol import Mask, Weights

RESAMPLES = 1000
_BLOCK = 256
"""Resamples worked on at a time, so that their weights stay in the processor's cache."""
_SEED = 21
_TAILS = np.array([0.025, 0.975])
_FULL_SCALE, _MISSING = 65_534, 65_535


def resample(
    images: Images, mask: Mask, statistic: Callable[[Weights], NDArray[np.float64]]
) -> NDArray[np.float64]:
    """The statistic of each resample of the masked images, along the last axis.

    Resamples depend on the masked images alone, so all submissions share them. `statistic` is called
    from several threads. With fewer than two units there is nothing to draw from, and all is NaN.
    """
    _, first_rows, masked_units = np.unique(
        sampling_units(images)[mask], return_index=True, return_inverse=True
    )
    count = len(first_rows)
    units = np.full(len(images), count)
    units[mask] = first_rows.argsort().argsort()[masked_units]
    blocks = in_threads(lambda draws: statistic(draws.take(units, axis=0).astype(np.float32)), _draws(count))
    values = np.concatenate(blocks, axis=-1)
    return values if count > 1 else np.full_like(values, np.nan)


@functools.lru_cache(maxsize=8)
def _draws(units: int) -> list[NDArray[np.uint8]]:
    """In blocks of resamples, how often each unit is drawn. A last row of zeros serves unmasked images.

    Stored resamples are compared with new ones, so these must never change. numpy promises that for a bit
    generator's raw output, but not for its distributions.
    """
    bits = np.random.PCG64(_SEED)
    blocks = []
    for start in range(0, RESAMPLES, _BLOCK):
        size = min(_BLOCK, RESAMPLES - start)
        block = np.empty((size, units + 1), np.uint8)
        for counts in block:
            drawn = ((bits.random_raw(units) >> 32) * units) >> 32
            counts[:] = np.bincount(drawn.view(np.int64), minlength=units + 1)
        blocks.append(np.ascontiguousarray(block.T))
    return blocks


def percentile_intervals(resampled: NDArray[np.float64]) -> NDArray[np.float64]:
    """The middle 95% of the resamples that are not NaN, as a last axis of low and high."""
    ordered = np.sort(resampled, axis=-1)
    last = np.maximum((~np.isnan(ordered)).sum(axis=-1, keepdims=True) - 1, 0)
    position = last * _TAILS
    below = position.astype(np.intp)
    low, high = (np.take_along_axis(ordered, at, -1) for at in (below, np.minimum(below + 1, last)))
    quantiles: NDArray[np.float64] = low + (high - low) * (position - below)
    return quantiles


def basic_intervals(
    observed: NDArray[np.float64], resampled: NDArray[np.float64], lowest: float = 0, highest: float = 1
) -> NDArray[np.float64]:
    """The percentile intervals mirrored at the observed values, which undoes resampled AP's upward bias."""
    return np.clip(2 * observed[..., None] - percentile_intervals(resampled)[..., ::-1], lowest, highest)


@dataclass(frozen=True)
class Resamples:
    """A scorecard's figures on each resample, kept so that two entries can be compared pair by pair."""

    classes: tuple[str, ...]
    metrics: tuple[str, ...]
    fractions: bytes
    """16 bits each, little-endian, by row (the summary, then the classes), metric and resample."""

    @classmethod
    def of(cls, classes: tuple[str, ...], metrics: tuple[str, ...], figures: NDArray[np.float64]) -> Self:
        scaled = np.nan_to_num(np.rint(figures * _FULL_SCALE), nan=_MISSING)
        return cls(classes, metrics, scaled.astype("<u2").tobytes())

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return msgspec.msgpack.decode(data, type=cls)

    def to_bytes(self) -> bytes:
        return msgspec.msgpack.encode(self)

    def values(self, metric: str, class_name: str | None = None) -> NDArray[np.float64]:
        """A figure on each resample: of a class, or of the summary. NaN where there is none."""
        if metric not in self.metrics or class_name not in (None, *self.classes):
            return np.full(RESAMPLES, np.nan)
        table: NDArray[Any] = np.frombuffer(self.fractions, "<u2").reshape(-1, len(self.metrics), RESAMPLES)
        scaled = table[(None, *self.classes).index(class_name), self.metrics.index(metric)]
        return np.where(scaled == _MISSING, np.nan, scaled / _FULL_SCALE)


def paired_interval(
    a: Resamples, b: Resamples, observed_difference: float, metric: str, class_name: str | None = None
) -> tuple[float, float] | None:
    """The 95% interval of a minus b, both on the same images. If it holds 0, they can't be told apart."""
    differences = a.values(metric, class_name) - b.values(metric, class_name)
    low, high = basic_intervals(np.array(observed_difference), differences, lowest=-1)
    return None if np.isnan(low) else (float(low), float(high))
