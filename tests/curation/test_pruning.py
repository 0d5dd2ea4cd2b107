import numpy as np
import pytest

from benchmarks.pruning import ball_tree_picks, clusters, walks
from curation.diversity import select_by_count, select_by_distance
from curation.pruning import prune, prune_to_count
from evaluator.errors import Refused


def lattice(count, rng):
    """Many pairs lie exactly at a whole distance, and far from the origin, where float32 is coarse."""
    vectors = np.full((count, 300), 4097, np.float32)
    vectors[:, :5] += rng.integers(0, 6, (count, 5))
    vectors[::2] *= -1
    return vectors


def lengths(vectors, row):
    return np.linalg.norm(vectors.astype(float) - vectors[row], axis=1)


@pytest.mark.parametrize(
    ("make", "distance"), [(walks, 1.5), (clusters, 2.5), (lattice, 0), (lattice, 1), (lattice, 2 - 1e-9)]
)
def test_pruning_selects_as_a_ball_tree_does(make, distance):
    rng = np.random.default_rng(1)
    vectors, order = make(1200, rng), rng.permutation(1200)
    picked = prune(vectors, distance, order).is_picked
    assert 20 < picked.sum() < 1190
    assert np.array_equal(picked, ball_tree_picks(vectors, distance, order))


def test_rounding_does_not_decide_at_the_radius():
    vectors = clusters(200, np.random.default_rng(2)) + 30
    for row, length in enumerate(lengths(vectors, 0)[1:30], 1):
        order = np.arange(200)
        order[[1, row]] = row, 1
        assert prune(vectors, length * (1 - 1e-12), order).is_picked[row]
        assert not prune(vectors, length * (1 + 1e-12), order).is_picked[row]


@pytest.mark.parametrize("make", [walks, clusters])
def test_a_count_picks_the_farthest_in_turn_and_is_a_greedy_pruning(make):
    vectors = make(900, np.random.default_rng(3))
    picks, left = [7], lengths(vectors, 7)
    while len(picks) < 150:
        picks.append(left.argmax())
        left = np.minimum(left, lengths(vectors, picks[-1]))
    found = prune_to_count(vectors, 150, 7, np.zeros(900, bool))
    assert np.flatnonzero(found.is_picked).tolist() == sorted(picks)
    assert found.distances == pytest.approx(left)
    assert np.linalg.norm(vectors - vectors[found.nearest], axis=1) == pytest.approx(left, rel=1e-5)
    order = np.concatenate([picks, np.setdiff1d(np.arange(900), picks)])
    assert np.array_equal(prune(vectors, left.max() * (1 + 1e-12), order).is_picked, found.is_picked)


@pytest.mark.parametrize("given", [1, 600])
def test_a_further_batch_keeps_away_from_all_of_the_first(given):
    vectors, errors = walks(900, np.random.default_rng(4)), np.zeros(900)
    errors[0] = 1
    picks, left = [], np.min([lengths(vectors, row) for row in range(given)], axis=0)
    is_far = left > 1.5
    while len(picks) < 20:
        picks.append(left.argmax())
        left = np.minimum(left, lengths(vectors, picks[-1]))
    by_count = select_by_count(vectors, errors, 20, sigmas=1.64, seed=0, given=given)
    assert np.flatnonzero(by_count.is_kept).tolist() == sorted(picks)
    by_distance = select_by_distance(vectors, errors, 1.5, sigmas=1.64, seed=0, given=given)
    assert is_far[by_distance.is_kept].all()
    assert by_distance.pruning.distances.max() <= 1.5


@pytest.mark.parametrize("seed", range(12))
def test_a_count_is_met_exactly_with_the_outliers_in_it(seed):
    rng = np.random.default_rng(seed)
    size = [1, 2, 30, 700][seed % 4]
    distinct = walks(size, rng)[: rng.integers(1, size + 1) if seed > 3 else 1]
    vectors, errors = distinct[rng.integers(len(distinct), size=size)], rng.exponential(size=size)
    is_outlier = errors > errors.mean() + 1.64 * errors.std()
    for count in (is_outlier.sum() + 1, rng.integers(is_outlier.sum(), size) + 1, size):
        kept = select_by_count(vectors, errors, count, sigmas=1.64, seed=seed).is_kept
        assert kept.sum() == count
        assert kept[is_outlier].all()


def test_an_outlier_is_kept_however_near_and_equal_errors_make_none():
    vectors, errors = np.ones((50, 300), np.float32), np.full(50, 0.1)
    assert select_by_distance(vectors, errors, 1, sigmas=0, seed=0).is_kept.sum() == 1
    errors[[3, 4]] = 0.5
    assert select_by_distance(vectors, errors, 1, sigmas=1.64, seed=0).is_kept[[3, 4]].all()


def test_the_seed_decides():
    vectors, errors = walks(300, np.random.default_rng(0)), np.zeros(300)
    one, same, other = (
        select_by_distance(vectors, errors, 2, sigmas=1.64, seed=s).is_kept for s in (1, 1, 2)
    )
    assert np.array_equal(one, same)
    assert not np.array_equal(one, other)


def test_too_many_outliers_for_the_count_are_refused_with_a_mend_that_works():
    rng = np.random.default_rng(0)
    vectors, errors = walks(500, rng), rng.exponential(size=500)
    with pytest.raises(Refused, match="no room in --count 20") as refusal:
        select_by_count(vectors, errors, 20, sigmas=1.64, seed=0)
    sigmas = float(str(refusal.value).split("--sigmas ")[1].split(",")[0])
    assert 0 < select_by_count(vectors, errors, 20, sigmas=sigmas, seed=0).is_outlier.sum() <= 5
