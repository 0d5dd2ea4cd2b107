"""Keeps what is costly to build until the revision that it was built from has passed."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

T = TypeVar("T")

MAX_ENTRIES = 256


class RevisionCache:
    def __init__(self) -> None:
        self._entries: OrderedDict[Hashable, tuple[int, Any]] = OrderedDict()
        self._building = threading.RLock()

    def get(self, key: Hashable, revision: int, build: Callable[[], T]) -> T:
        entry = self._entries.get(key)
        if entry is None or entry[0] != revision:
            # One thread builds while the others wait for its result.
            with self._building:
                entry = self._entries.get(key)
                if entry is None or entry[0] != revision:
                    entry = self._entries[key] = (revision, build())
                    self._entries.move_to_end(key)
                    if len(self._entries) > MAX_ENTRIES:
                        self._entries.popitem(last=False)
        return cast(T, entry[1])
