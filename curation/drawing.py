"""What every synthetic split shares: its folder, its threads, its names and its ids."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Self, TypeVar

import numpy as np

from evaluator.errors import Refused
from evaluator.whole_file import whole_file

Drawn = TypeVar("Drawn")

_MOST_THREADS = 4
"""Setting a scene up holds the interpreter's lock, so more threads would only wait."""


class Drawing:
    def __init__(self, labels_file: Path, count: int, seed: int) -> None:
        if labels_file.exists():
            raise Refused(
                f"{labels_file}: a split is already there. Choose another folder, or remove it first."
            )
        labels_file.parent.mkdir(parents=True, exist_ok=True)
        self._labels_file, self._count, self._seed = labels_file, count, seed
        # Names keep the images of different seeds apart, without giving away the seed and so the labels.
        (rng,) = np.random.default_rng(seed).spawn(1)
        self._batch = rng.integers(2**32)
        # Far from 1..N, so that a team's own numbering is refused and never scored against other images.
        self.ids: list[int] = (1_000_000 + rng.choice(max(9_000_000, count), count, replace=False)).tolist()

    @classmethod
    def of_class_folders(cls, folder: Path, classes: Sequence[str], count: int, seed: int) -> Self:
        """For a split whose labels are its folders, and which so has nothing to finish."""
        for name in classes:
            drawing = cls(folder / name, count, seed)
        for name in classes:
            (folder / name).mkdir()
        return drawing

    def each(
        self, draw: Callable[[np.random.Generator, int, str], Drawn], on_image: Callable[[], None] | None
    ) -> list[Drawn]:
        """Calls `draw` with each image's random numbers, its number and its file's stem."""

        def draw_one(index: int) -> Drawn:
            rng = np.random.default_rng([self._seed, index])
            return draw(rng, index, f"scene-{self._batch:08x}-{index:05}")

        drawn = []
        with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
            for one in pool.map(draw_one, range(self._count)):
                drawn.append(one)
                if on_image:
                    on_image()
        return drawn

    def finish(self, labels: bytes) -> Path:
        with whole_file(self._labels_file) as file:
            file.write(labels)
        return self._labels_file
