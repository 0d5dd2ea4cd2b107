"""How often the 95% intervals of a few of TORSO-21's real test images hold the figures of all of them.

Three simulated detectors are scored: a weak one, a good one and a nearly perfect one. Each line gives the
share of intervals that hold, in percent, for each of the three.
"""

import json
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.workloads import torso_labels
from curation.simulated_predictions import simulate
from evaluator.scorecard import summarise
from evaluator.splits.split import Catalogue, Split
from evaluator.tracks import get_track
from evaluator.tracks.protocol import Mask, Outcomes, Upload

TRACK = get_track("detection")
SKILLS = (0.4, 0.8, 0.98)
SLICE_SIZES, PART_SIZES = (10, 40, 100), (40, 471)
SLICE_ROUNDS, PART_DRAWS = 30, 200

Figure = tuple[str, str, float, list[float] | None]
"""The line that it counts for, its class, its value and its interval."""


def card_of(split: Split, outcomes: Outcomes, mask: Mask) -> Any:
    return summarise(TRACK, split, outcomes, mask, rules="paper", hidden=False).scorecard


def figures_of_card(card: Any) -> Iterator[Figure]:
    """Counts are taken per image."""
    for metric, value in card["summary"].items():
        yield f"mean {metric}", "", value, card["intervals"][metric]
        for name, scores in card["classes"].items():
            yield f"class {metric}", name, scores[metric], scores["intervals"][metric]
    for table in card["tables"].values():
        scales = {column["key"]: card["images"] ** (column["unit"] == "count") for column in table["columns"]}
        for name, intervals in table["intervals"].items():
            for key, ends in intervals.items():
                if ends and key != "missed":
                    yield (
                        key,
                        name,
                        table["rows"][name][key] / scales[key],
                        [end / scales[key] for end in ends],
                    )


def figures_of_slice(entry: Any) -> Iterator[Figure]:
    for metric, value in entry["summary"].items():
        yield f"mean {metric}", "", value, entry["intervals"][metric]
        for name, scores in entry["classes"].items():
            yield f"class {metric}", name, scores[metric], entry["class_intervals"][name][metric]


def random_slices(split: Split, outcomes: Outcomes, size: int) -> Iterator[Any]:
    rng, count = np.random.default_rng(size), len(split.images)
    for _ in range(SLICE_ROUNDS):
        lots = rng.permutation(count) // size
        metadata = tuple({"lot": str(lot)} for lot in lots)
        dealt = replace(split, images=replace(split.images, metadata=metadata))
        slices = card_of(dealt, outcomes, np.ones(count, bool))["slices"]
        yield from (entry for entry in slices if entry["images"] == size)


def samples(split: Split, outcomes: Outcomes) -> Iterator[tuple[str, Iterator[Figure]]]:
    for size in SLICE_SIZES:
        for entry in random_slices(split, outcomes, size):
            yield f"Slices of {size} images", figures_of_slice(entry)
    rng = np.random.default_rng(0)
    for size in PART_SIZES:
        for _ in range(PART_DRAWS):
            card = card_of(split, outcomes, rng.permutation(len(split.images)) < size)
            yield f"Parts of {size} images", figures_of_card(card)


def coverage(split: Split, predictions: Path) -> dict[tuple[str, str], float]:
    read = TRACK.read_predictions(
        Upload(predictions, predictions.name), Catalogue(split.images, split.classes)
    )
    outcomes = TRACK.judge(split, read, "paper")
    whole = card_of(split, outcomes, np.ones(len(split.images), bool))
    truths = {(line, name): value for line, name, value, _ in figures_of_card(whole)}
    held = defaultdict(list)
    for title, figures in samples(split, outcomes):
        for line, name, _, ends in figures:
            if ends:
                held[title, line].append(ends[0] - 1e-9 <= truths[line, name] <= ends[1] + 1e-9)
    return {key: float(np.mean(flags)) for key, flags in held.items()}


def main() -> None:
    labels = torso_labels(__doc__)
    split = TRACK.read_split(labels).split
    split = replace(split, images=replace(split.images, metadata=({},) * len(split.images)))
    columns = []
    with tempfile.TemporaryDirectory() as folder:
        for skill in SKILLS:
            file = Path(folder, "predictions.json")
            file.write_text(json.dumps(simulate(labels, skill=skill, seed=0)))
            columns.append(coverage(split, file))
    for title, line in columns[0]:
        print(f"{title:<24}{line:<28}", *(f"{100 * column[title, line]:4.0f}" for column in columns))


if __name__ == "__main__":
    main()
