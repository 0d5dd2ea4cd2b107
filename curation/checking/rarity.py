"""Whether each class will have enough labels in the public and in the private part."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from curation.checking.findings import Finding
from evaluator.disclosure import MIN_GROUP
from evaluator.splits.selection import sampling_units
from evaluator.splits.split import Images

_DRAWS = 200
_UNLUCKY = 5
"""The percentile of the draws that is reported."""


def check_rarity(
    classes: Sequence[str], labels: Sequence[Iterable[str]], images: Images, public_fraction: float
) -> Iterator[Finding]:
    """`labels` has the class of each label, image by image.

    The server draws the parts in secret, by whole recordings where it can. So we try many draws.
    """
    units = sampling_units(images)
    sizes = np.bincount(units)
    counts = np.zeros((len(sizes), len(classes)), np.int64)
    for own, unit in zip(labels, units.tolist(), strict=True):
        for label in own:
            counts[unit, classes.index(label)] += 1
    rng, totals = np.random.default_rng(0), counts.sum(axis=0)
    public = np.empty((_DRAWS, len(totals)))
    for draw in public:
        order = rng.permutation(len(sizes))
        middles = sizes[order].cumsum() - sizes[order] / 2
        draw[:] = counts[order[middles <= public_fraction * len(images)]].sum(axis=0)
    fewest = np.percentile([public, totals - public], _UNLUCKY, axis=1, method="lower").astype(int)
    for name, total, in_public, in_private in zip(classes, totals, *fewest, strict=True):
        parts = {"public": in_public} | ({"private": in_private} if public_fraction < 1 else {})
        if short := [f"{count} in the {part} part" for part, count in parts.items() if count < MIN_GROUP]:
            cause = f"Labels of {name}: {total:,}, and in an unlucky draw only {' and '.join(short)}."
            mend = (
                f"Add recordings until each part has {MIN_GROUP}, or leave it out of the phase's `classes`."
            )
            yield Finding("rare-class", None, cause, mend)
