"""Keeps what is costly to build until the revision that it was built from has passed."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

T = TypeVar("T")


@dataclass
class _Slot:
    revision: int = -1
    value: Any = None
    is_building: bool = False
    wanted: list[int] = field(default_factory=list)
    """The revision of each thread that waits or builds."""


class RevisionCache:
    def __init__(self, max_entries: int = 256) -> None:
        self._max_entries = max_entries
        self._slots: OrderedDict[Hashable, _Slot] = OrderedDict()
        self._changed = threading.Condition()

    def get(self, key: Hashable, revision: int, build: Callable[[], T]) -> T:
        """What was built for this revision or a later one. A build holds up only its own key.

        Of the threads that wait, the one with the latest revision builds for all. So a rush of changes
        does not make each reader queue for a build of its own.
        """
        with self._changed:
            slot = self._slot(key)
            slot.wanted.append(revision)
            self._changed.wait_for(
                lambda: slot.revision >= revision or (not slot.is_building and revision == max(slot.wanted))
            )
            if slot.revision >= revision:
                slot.wanted.remove(revision)
                return cast(T, slot.value)
            slot.is_building = True
        try:
            value = build()
            with self._changed:
                slot.revision, slot.value = revision, value
            return value
        finally:
            with self._changed:
                slot.wanted.remove(revision)
                slot.is_building = False
                self._changed.notify_all()

    def _slot(self, key: Hashable) -> _Slot:
        slot = self._slots.setdefault(key, _Slot())
        self._slots.move_to_end(key)
        if len(self._slots) > self._max_entries:
            self._slots.popitem(last=False)
        return slot
