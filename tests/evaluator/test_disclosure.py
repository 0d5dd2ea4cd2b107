import itertools

import numpy as np
import pytest

from evaluator.disclosure import MIN_GROUP, blurring_step, safe_groups

MEMBERS = np.arange(200)


def between(start, end):
    return np.isin(MEMBERS, range(start, end))


@pytest.mark.parametrize(
    ("groups", "expected"),
    [
        ([between(0, 30), between(30, 200)], [True, True]),
        ([between(0, 29), between(29, 200)], [False, False]),
        ([between(0, 200), between(0, 100), between(0, 100)], [True, True, True]),
        ([between(0, 100), between(0, 50), between(50, 95)], [True, True, False]),
        ([between(0, 100), between(95, 150)], [True, True]),
        ([between(0, 100), between(95, 150), between(100, 200)], [True, True, True]),
    ],
)
def test_small_groups_can_be_had_neither_directly_nor_by_subtraction(groups, expected):
    assert safe_groups(groups) == expected


def test_the_step_is_the_finest_that_is_worth_three_members():
    sizes = (MIN_GROUP, 59, 60, 149, 150, 299, 300, 24_000)
    assert [blurring_step(size) for size in sizes] == [0.1, 0.1, 0.05, 0.05, 0.02, 0.02, 0.01, 0.01]


def isolates_few(groups):
    """By trying every small set of cells: without it, do the groups lose a degree of freedom?"""
    table, sizes = np.unique(np.array([np.ones(groups.shape[1]), *groups]), axis=1, return_counts=True)
    subsets = map(np.array, itertools.product([False, True], repeat=len(sizes)))
    rank = np.linalg.matrix_rank(table)
    return any(
        sizes[out].sum() < MIN_GROUP and np.linalg.matrix_rank(table[:, ~out]) < rank for out in subsets
    )


@pytest.mark.parametrize("seed", range(15))
def test_the_choice_is_safe_and_nothing_safe_is_left_out(seed):
    rng = np.random.default_rng(seed)
    groups = (rng.random((7, 8)) < 0.5).repeat(rng.choice([3, 12, 25, 60], 8), axis=1)
    groups = np.vstack([groups, ~groups])
    shown = np.array(safe_groups(list(groups)))
    assert not isolates_few(groups[shown])
    assert all(isolates_few(np.vstack([groups[shown], group])) for group in groups[~shown] if group.any())


def test_many_large_groups_of_many_members_are_all_shown():
    keys = np.random.default_rng(0).integers(0, 12, (4, 9000))
    assert all(safe_groups([values == value for values in keys for value in range(12)]))
