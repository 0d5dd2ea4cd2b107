"""Made-up answers of a chosen skill for a split of class folders."""

import csv
import io

import numpy as np

from evaluator.splits.split import Split


def simulate_answers(split: Split, *, skill: float, seed: int) -> bytes:
    """A table in which about `skill` of the answers are right. Wrong ones tend to be less sure."""
    rng = np.random.default_rng(seed)
    labels, names = split.labels["classes"], [known.name for known in split.classes]
    is_right = rng.random(len(labels)) < skill
    answers = np.where(is_right, labels, (labels + rng.integers(1, len(names), len(labels))) % len(names))
    scores = rng.uniform(np.where(is_right, 0.55, 0.35), np.where(is_right, 1, 0.9)).round(4)
    table = io.StringIO()
    rows = zip(split.images.names, (names[answer] for answer in answers), scores.tolist(), strict=True)
    csv.writer(table).writerows([("image", "class", "score"), *rows])
    return table.getvalue().encode()
