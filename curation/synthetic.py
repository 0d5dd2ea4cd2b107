"""Draws a synthetic split in one of TORSO-21's layouts."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal

import numpy as np
import yaml

from curation.scenes.render import render
from curation.scenes.sampling import SCENARIOS, sample_scene
from curation.scenes.venues import SIMULATOR, VENUES
from curation.torso_layouts import Entry, write_real, write_simulated
from evaluator.errors import Refused

_MOST_THREADS = 4
"""Setting a scene up holds the interpreter's lock, so more threads would only wait."""


def write_split(
    folder: Path,
    *,
    count: int,
    seed: int,
    size: tuple[int, int] = (640, 480),
    layout: Literal["reality", "simulation"] = "reality",
    on_image: Callable[[], None] | None = None,
) -> Path:
    """Returns the annotations.yaml, which appears only once every image is written."""
    labels_file = folder / "annotations.yaml"
    if labels_file.exists():
        raise Refused(f"{labels_file}: a split is already there. Choose another folder, or remove it first.")
    folder.mkdir(parents=True, exist_ok=True)
    venues, write = (VENUES, write_real) if layout == "reality" else ((SIMULATOR,), write_simulated)
    # Names keep the images of different seeds apart, without giving away the seed and so the labels.
    (split_rng,) = np.random.default_rng(seed).spawn(1)
    batch = split_rng.integers(2**32)

    def draw(index: int) -> tuple[str, Entry]:
        rng = np.random.default_rng([seed, index])
        # Five venues and four scenarios: every pair comes up once in twenty images.
        scene = sample_scene(rng, venues[index % len(venues)], SCENARIOS[index % len(SCENARIOS)], size)
        return write(render(scene, rng), folder, f"scene-{batch:08x}-{index:05}")

    images = {}
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
        for name, entry in pool.map(draw, range(count)):
            images[name] = entry
            if on_image:
                on_image()
    if layout == "reality":
        # Far from 1..N, so that a team's own numbering is refused and never scored against other images.
        ids = 1_000_000 + split_rng.choice(max(9_000_000, count), count, replace=False)
        for entry, image_id in zip(images.values(), ids.tolist(), strict=True):
            entry["id"] = image_id
    unfinished = labels_file.with_suffix(".part")
    unfinished.write_bytes(yaml.dump({"images": images}, Dumper=yaml.CSafeDumper, encoding="utf-8"))
    return unfinished.replace(labels_file)
