"""A split in figures, as in Table 2 and Figure 3 of the TORSO-21 paper."""

from collections import Counter
from collections.abc import Sequence
from typing import TypedDict

from evaluator.splits.selection import groupings
from evaluator.splits.split import Images, Split
from evaluator.tracks.protocol import HasSurvey, Mask, Track

GRID = (64, 48)
PER_IMAGE = ("0", "1", "2", "3", "4", "5+")


class ClassStatistics(TypedDict):
    labels: int
    per_image: list[float] | None
    """The share of images with each number of labels in PER_IMAGE."""
    density: list[list[float]] | None
    """Rows from the top: how many labels cover each place of the image, per image."""


class Statistics(TypedDict):
    images: int
    labels: int
    classes: dict[str, ClassStatistics]
    sizes: dict[str, int]
    metadata: dict[str, dict[str, int]]
    """By key, the images of each value, the most frequent first."""


def statistics_of(track: Track, split: Split, mask: Mask) -> Statistics:
    classes = class_statistics(track, split, mask)
    sizes = Counter(zip(split.images.widths[mask].tolist(), split.images.heights[mask].tolist(), strict=True))
    return Statistics(
        images=int(mask.sum()),
        labels=sum(figures["labels"] for figures in classes.values()),
        classes=classes,
        sizes={f"{width} × {height}": count for (width, height), count in sizes.most_common() if width},
        metadata=_metadata(split.images, mask),
    )


def class_statistics(track: Track, split: Split, mask: Mask) -> dict[str, ClassStatistics]:
    names = [known.name for known in split.classes]
    if not isinstance(track, HasSurvey):
        totals = track.judge(split, track.no_predictions(), track.rules[0]).label_counts(mask).tolist()
        return {
            name: ClassStatistics(labels=total, per_image=None, density=None)
            for name, total in zip(names, totals, strict=True)
        }
    counts, density = track.survey(split, mask, GRID)
    return {
        name: ClassStatistics(
            labels=int(own.sum()), per_image=_shares(own.tolist()), density=grid.round(6).tolist()
        )
        for name, own, grid in zip(names, counts.T, density, strict=True)
    }


def _shares(counts: Sequence[int]) -> list[float]:
    images = Counter(min(count, len(PER_IMAGE) - 1) for count in counts)
    return [images[count] / max(len(counts), 1) for count in range(len(PER_IMAGE))]


def _metadata(images: Images, mask: Mask) -> dict[str, dict[str, int]]:
    metadata = {}
    for key, values, rows in groupings(images).values():
        if counts := Counter(rows[mask & (rows >= 0)].tolist()):
            metadata[key] = {values[position]: count for position, count in counts.most_common()}
    return metadata
