"""Finds teams whose predictions are nearly the same, from their tracks' fingerprints."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from server.reports.document import Likeness

NEAR_IDENTICAL_SHARE = 0.9
FEWEST_HASHES = 30
"""A smaller entry, such as an empty one, could recur in another by chance."""


def near_identical(fingerprints: Mapping[str, NDArray[np.uint64]]) -> list[Likeness]:
    """Groups of teams, each linked to another of its group. A copy that was thinned out counts too."""
    teams = [team for team, hashes in fingerprints.items() if len(hashes) >= FEWEST_HASHES]
    if len(teams) < 2:
        return []
    shares = _shares([fingerprints[team] for team in teams])
    groups = np.arange(len(teams))
    for first, second in np.argwhere(shares >= NEAR_IDENTICAL_SHARE):
        groups[groups == groups[second]] = groups[first]
    members = sorted(np.flatnonzero(groups == group).tolist() for group in np.unique(groups))
    return [
        Likeness(teams=[teams[row] for row in rows], share=float(shares[np.ix_(rows, rows)].max()))
        for rows in members
        if len(rows) > 1
    ]


def _shares(prints: list[NDArray[np.uint64]]) -> NDArray[np.float64]:
    """Above the diagonal: for each pair, the share of the smaller fingerprint that the other holds too."""
    sizes = np.array([len(hashes) for hashes in prints])
    starts = np.concatenate([[0], sizes.cumsum()])
    distinct, ids = np.unique(np.concatenate(prints), return_inverse=True)
    shared = np.zeros((len(prints), len(prints)))
    for row in range(len(prints) - 1):
        later = starts[row + 1]
        is_own = np.zeros(len(distinct), np.bool_)
        is_own[ids[starts[row] : later]] = True
        found = is_own.take(ids[later:])
        shared[row, row + 1 :] = np.add.reduceat(found, starts[row + 1 : -1] - later, dtype=np.int32)
    shares: NDArray[np.float64] = shared / np.minimum.outer(sizes, sizes)
    return shares
