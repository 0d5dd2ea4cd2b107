"""Scoring shared out between threads, for work that releases the GIL, as decoders and kernels do."""

import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

THREADS = min(4, os.cpu_count() or 1)
_BATCH = 16


def in_threads(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """In order, so the same input always gets the same error. After one, no further item is begun."""
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(work, items))


def in_batches(work: Callable[[Sequence[Item]], Result], items: Sequence[Item]) -> list[Result]:
    return in_threads(work, (items[start : start + _BATCH] for start in range(0, len(items), _BATCH)))
