"""Which groups of hidden images or labels may have figures of their own.

A figure of a small group tells a team about single images. So does one that follows from others: all
images minus one league, or a league minus two of its three locations.
"""

import functools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

MIN_GROUP = 30
_SEARCH_STEPS, _SEARCH_ENTRIES = 2000, 2_000_000
_ROUNDING = 1e-7
_STEPS_IN_PERCENT = (1, 2, 5, 10)
_BLURRED_MEMBERS = 3


def blurring_step(members: int) -> float:
    """The step to which a mean of fractions over MIN_GROUP or more members is rounded if it is not safe.

    One step is worth three members' whole range, and so is the doubt in whatever is worked out from it.
    """
    return next(step for step in _STEPS_IN_PERCENT if step * members >= 100 * _BLURRED_MEMBERS) / 100


def safe_groups(groups: Sequence[NDArray[np.bool_]]) -> list[bool]:
    """Which groups to show beside the whole, each given as a flag per member of the whole.

    No sum or difference of the whole and those chosen, in any multiples, leaves fewer than MIN_GROUP members.
    Larger groups are preferred.
    """
    if not groups or len(groups[0]) < MIN_GROUP:
        return [False] * len(groups)
    return list(_choose(np.packbits(groups).tobytes(), len(groups), len(groups[0])))


@functools.lru_cache(maxsize=64)
def _choose(packed: bytes, count: int, members: int) -> tuple[bool, ...]:
    flags = np.unpackbits(np.frombuffer(packed, np.uint8), count=count * members).reshape(count, members)
    groups = np.vstack([np.ones(members, np.uint8), flags[:, np.lexsort(flags)]])
    sizes = groups.sum(axis=1, dtype=int)
    novelty = _Novelty(groups)
    shown: list[int] = []
    cells = np.zeros(members, np.int64)  # Members of one cell belong to the same shown groups.
    for group in np.argsort(-sizes, kind="stable")[: (sizes >= MIN_GROUP).sum()].tolist():
        _, examples, finer, cell_sizes = np.unique(
            2 * cells + groups[group], return_index=True, return_inverse=True, return_counts=True
        )
        if novelty.is_plainly_safe(group) or not _isolates_few(
            groups[[group, *shown]][:, examples], cell_sizes
        ):
            novelty.learn(group)
            shown.append(group)
            cells = finer
    return tuple(group in shown for group in range(1, count + 1))


class _Novelty:
    """What the shown groups leave unexplained of the others: in all, and in each of MIN_GROUP folds."""

    def __init__(self, groups: NDArray[np.uint8]) -> None:
        folds = (groups[:, start::MIN_GROUP].astype(float) for start in range(MIN_GROUP))
        products = [fold @ fold.T for fold in folds]
        self._products = np.array([np.sum(products, axis=0), *products])

    def is_plainly_safe(self, group: int) -> bool:
        """If it tells nothing new, or if whatever is subtracted from it leaves a member in every fold."""
        is_new = self._products[:, group, group] > _ROUNDING
        return bool(not is_new[0] or is_new.all())

    def learn(self, group: int) -> None:
        for products in self._products:
            if products[group, group] > _ROUNDING:
                products -= np.outer(products[group], products[group] / products[group, group])


def _isolates_few(groups: NDArray[np.uint8], sizes: NDArray[np.int64]) -> bool:
    """Whether the first group plus multiples of the others can be zero on all but a few members.

    `groups` has a column per cell. The search goes through the cells, largest first, and either cancels each
    with one of the other groups or lets it remain. A search that takes too long counts as a yes.
    """
    steps = min(_SEARCH_STEPS, _SEARCH_ENTRIES // groups.size)
    order = np.argsort(-sizes, kind="stable")
    pending = [(groups[:, order].astype(float), sizes[order], 0)]
    for _ in range(steps):
        if not pending:
            return False
        table, sizes, remaining = pending.pop()
        nonzero = np.abs(table) > _ROUNDING
        open_cells = nonzero[1:].any(axis=0)
        remaining += int(sizes[nonzero[0] & ~open_cells].sum())
        if remaining >= MIN_GROUP:
            continue
        if not open_cells.any():
            return True
        table, sizes = table[:, open_cells], sizes[open_cells]
        if remaining + sizes[0] < MIN_GROUP:
            pending.append((table[:, 1:], sizes[1:], remaining + int(sizes[0])))
        pivot = table[1 + np.abs(table[1:, 0]).argmax()]
        pending.append((table - np.outer(table[:, 0] / pivot[0], pivot), sizes, remaining))
    return True
