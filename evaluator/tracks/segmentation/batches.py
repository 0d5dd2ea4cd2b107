"""Work on many masks, shared out between threads. The decoder and the kernels release the GIL."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

THREADS = min(4, os.cpu_count() or 1)
_BATCH = 16


def in_batches(work: Callable[[Sequence[Item]], Result], items: Sequence[Item]) -> Iterator[Result]:
    """In order, so the same file always gets the same refusal. After one, no further batch is begun."""
    with ThreadPoolExecutor(THREADS) as pool:
        yield from pool.map(work, (items[start : start + _BATCH] for start in range(0, len(items), _BATCH)))
