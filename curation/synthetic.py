"""Draws a synthetic split in one of TORSO-21's layouts."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

import numpy as np
import yaml

from curation.drawing import Drawing
from curation.scenes.render import render
from curation.scenes.sampling import SCENARIOS, sample_scene
from curation.scenes.venues import SIMULATOR, VENUES
from curation.torso_layouts import Entry, write_real, write_simulated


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
    drawing = Drawing(folder / "annotations.yaml", count, seed)
    venues, write = (VENUES, write_real) if layout == "reality" else ((SIMULATOR,), write_simulated)

    def draw(rng: np.random.Generator, index: int, stem: str) -> tuple[str, Entry]:
        # Five venues and four scenarios: every pair comes up once in twenty images.
        scene = sample_scene(rng, venues[index % len(venues)], SCENARIOS[index % len(SCENARIOS)], size)
        return write(render(scene, rng), folder, stem)

    images = dict(drawing.each(draw, on_image))
    if layout == "reality":
        for entry, image_id in zip(images.values(), drawing.ids, strict=True):
            entry["id"] = image_id
    return drawing.finish(yaml.dump({"images": images}, Dumper=yaml.CSafeDumper, encoding="utf-8"))
