"""Which groups of hidden images or labels may have figures of their own.

A figure of a small group tells a team about single images. So does one that follows from others: all
images minus one league, or a league minus two of its three locations.
"""

import functools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

MIN_GROUP = 30
_SEARCH_STEPS = 2000
_ROUNDING = 1e-9


def safe_groups(groups: Sequence[NDArray[np.bool_]]) -> list[bool]:
    """Which groups to show beside the whole, each given as a flag per member of the whole.

    No sum or difference of the whole and those chosen, in any multiples, leaves fewer than MIN_GROUP members.
    Larger groups are preferred.
    """
    if not groups or not len(groups[0]):
        return [False] * len(groups)
    # Members that belong to the same groups can't be told apart, so the search needs only these cells.
    packed = np.packbits(np.stack(groups, axis=1), axis=1)
    cells, sizes = np.unique(packed.view(f"V{packed.shape[1]}"), return_counts=True)
    return list(_choose(cells.tobytes(), tuple(sizes.tolist()), len(groups)))


@functools.lru_cache(maxsize=256)
def _choose(cells: bytes, cell_sizes: tuple[int, ...], count: int) -> tuple[bool, ...]:
    sizes = np.array(cell_sizes)
    membership = np.unpackbits(np.frombuffer(cells, np.uint8).reshape(len(sizes), -1), axis=1, count=count).T
    group_sizes = membership @ sizes
    shown = [False] * count
    for group in np.argsort(-group_sizes, kind="stable"):
        if group_sizes[group] >= MIN_GROUP:
            known = np.vstack([np.ones(len(sizes)), membership[shown]])
            shown[group] = not _isolates_few(membership[group].astype(float), known, sizes)
    return tuple(shown)


def _isolates_few(
    candidate: NDArray[np.float64], known: NDArray[np.float64], sizes: NDArray[np.int64]
) -> bool:
    """Whether the candidate plus multiples of known groups can be zero on all but a few members.

    It goes through the cells, largest first, and either cancels each with a known group or lets it remain.
    A search that takes too long counts as a yes.
    """
    table, merged = np.unique(np.vstack([candidate, known]), axis=1, return_inverse=True)
    sizes = np.bincount(merged.ravel(), sizes).astype(np.int64)
    order = np.argsort(-sizes, kind="stable")
    pending = [(table[:, order], sizes[order], 0)]
    for _ in range(_SEARCH_STEPS):
        if not pending:
            return False
        table, sizes, remaining = pending.pop()
        nonzero = np.abs(table) > _ROUNDING
        open_cells = nonzero[1:].any(axis=0)
        remaining += int(sizes[nonzero[0] & ~open_cells].sum())
        if remaining >= MIN_GROUP:
            continue
        if not open_cells.any():
            return remaining > 0  # If nothing remains, the candidate tells no more than the known groups.
        table, sizes = table[:, open_cells], sizes[open_cells]
        if remaining + sizes[0] < MIN_GROUP:
            pending.append((table[:, 1:], sizes[1:], remaining + int(sizes[0])))
        pivot = table[1 + np.abs(table[1:, 0]).argmax()]
        pending.append((table - np.outer(table[:, 0] / pivot[0], pivot), sizes, remaining))
    return True
