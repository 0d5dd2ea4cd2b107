import numpy as np
import pytest

from evaluator.score_intervals import Z, count_intervals, distance_intervals, evidence_of, share_intervals


@pytest.mark.parametrize(
    ("successes", "trials", "ends"),
    [
        (81, 263, [0.2553, 0.3662]),
        (15, 148, [0.0624, 0.1605]),
        (0, 20, [0, 0.1611]),
        (1, 29, [0.0061, 0.1718]),
    ],
)
def test_independent_trials_give_the_interval_of_wilson(successes, trials, ends):
    share, count = np.array(successes / trials), np.array(float(trials))
    reach = Z * np.sqrt(share * (1 - share) / trials)
    assert share_intervals(share, reach, count) == pytest.approx(ends, abs=1e-4)
    assert 1 - share_intervals(1 - share, reach, count)[::-1] == pytest.approx(ends, abs=1e-4)


def test_the_ends_of_a_count_are_just_within_reach_of_it():
    counts = np.array([0.0, 3, 50])
    for bunching in (1, 4):
        ends = count_intervals(counts, Z * np.sqrt(bunching * counts))
        variances = ends * np.where(counts > 0, bunching, 1)[:, None]
        assert (ends - counts[:, None]) ** 2 == pytest.approx(Z**2 * variances)


def test_the_mean_of_a_few_skewed_distances_is_covered():
    distances = np.random.default_rng(0).gamma(2, 1.5, (4000, 8))
    reaches = Z * distances.std(axis=1) / 8**0.5
    low, high = distance_intervals(distances.mean(axis=1), reaches, np.full(4000, 8.0)).T
    assert ((low < 3) & (high > 3)).mean() == pytest.approx(0.95, abs=0.02)


def test_objects_of_one_unit_count_as_one():
    stakes = np.array([[1, 0], [1, 0], [0, 0], [2, 0], [2, 0]])
    assert evidence_of(stakes, np.arange(5)) == pytest.approx([3.6, np.nan], nan_ok=True)
    assert evidence_of(stakes, np.array([7, 7, 0, 3, 9]))[0] == 3
