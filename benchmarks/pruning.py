"""Pruning the paper's 44,366 latent vectors to about 10,000, against scikit-learn's BallTree.

The vectors are synthetic. The tree's queries are timed on a sample and extrapolated.
`python -m benchmarks.pruning 2000` takes fewer vectors.
"""

import multiprocessing
import sys
import time
from collections.abc import Callable

import numpy as np

from benchmarks.timing import best_times, peak_megabytes, print_target, print_times
from curation.pruning import Singles, prune, prune_to_count

_VECTORS, _DIMENSIONS = 44_366, 300
_KEPT_SHARE = 10_000 / _VECTORS
_QUERIES = 400


def walks(count: int, rng: np.random.Generator) -> Singles:
    """Recordings of 500 frames, in which the camera moves slowly, quickly or hardly at all."""
    speeds = np.repeat(rng.choice([0.002, 0.02, 0.06], count // 50 + 1), 50)[:count, None]
    steps = rng.standard_normal((count, _DIMENSIONS), np.float32) * speeds.astype(np.float32)
    recordings = np.split(steps, range(500, count, 500))
    return np.concatenate(
        [one.cumsum(0) + rng.standard_normal(_DIMENSIONS, np.float32) for one in recordings]
    )


def clusters(count: int, rng: np.random.Generator) -> Singles:
    """About 100 vectors around each centre, at distances that differ."""
    centres = rng.standard_normal((count // 100 + 1, _DIMENSIONS), np.float32)
    spreads = rng.uniform(0.02, 0.2, (count, 1)).astype(np.float32)
    offsets = rng.standard_normal((count, _DIMENSIONS), np.float32) * spreads
    return centres[rng.integers(len(centres), size=count)] + offsets


def ball_tree_picks(vectors: Singles, distance: float, order: np.ndarray) -> np.ndarray:
    from sklearn.neighbors import BallTree

    neighbours = BallTree(vectors).query_radius(vectors, distance)
    is_left, is_picked = np.ones(len(vectors), bool), np.zeros(len(vectors), bool)
    for row in order:
        if is_left[row]:
            is_picked[row], is_left[neighbours[row]] = True, False
    return is_picked


def _distance_for(vectors: Singles, order: np.ndarray, target: int) -> tuple[float, int]:
    low, high = 0.0, 8.0
    for _ in range(12):
        distance = (low + high) / 2
        kept = int(prune(vectors, distance, order).is_picked.sum())
        if abs(kept - target) < 0.02 * target:
            break
        low, high = (distance, high) if kept > target else (low, distance)
    return distance, kept


def _ours(make: Callable[..., Singles], count: int) -> tuple[float, int, dict[str, float], float]:
    rng = np.random.default_rng(0)
    vectors, order, target = make(count, rng), rng.permutation(count), round(count * _KEPT_SHARE)
    nothing = np.zeros(count, bool)
    distance, kept = _distance_for(vectors, order, target)
    contenders = {
        "by distance": lambda: prune(vectors, distance, order),
        "by count": lambda: prune_to_count(vectors, target, 0, nothing),
    }
    return distance, kept, best_times(contenders, rounds=3), peak_megabytes()


def _ball_tree_seconds(vectors: Singles, distance: float) -> float:
    from sklearn.neighbors import BallTree

    sample = np.random.default_rng(1).choice(len(vectors), min(_QUERIES, len(vectors)), replace=False)
    start = time.perf_counter()
    tree = BallTree(vectors)
    built = time.perf_counter()
    tree.query_radius(vectors[np.sort(sample)], distance)
    return built - start + (time.perf_counter() - built) * len(vectors) / len(sample)


def main(count: int = _VECTORS) -> None:
    for make in (walks, clusters):
        # In a process of its own, so that the peak of memory is the pruning's.
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            distance, kept, times, megabytes = pool.apply(_ours, (make, count))
        peer = _ball_tree_seconds(make(count, np.random.default_rng(0)), distance)
        title = f"{make.__name__}: {count:,} vectors, {kept:,} kept at distance {distance:.3g}"
        print_times(title, times | {"BallTree, a query for every vector (extrapolated)": peer})
        for name, seconds in times.items():
            print_target(f"{name}, against BallTree", peer / seconds, at_least=5)
        print_target("peak memory", megabytes, at_most=1000, unit="MB")
        small, order = make(1500, np.random.default_rng(2)), np.random.default_rng(3).permutation(1500)
        differing = prune(small, distance, order).is_picked != ball_tree_picks(small, distance, order)
        print_target("selected differently, of 1,500", differing.sum(), at_most=0, unit="")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
