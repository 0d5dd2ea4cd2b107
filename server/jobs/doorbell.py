"""Tells workers that there is a job, and waiting requests that a submission has ended.

A ring may get lost, since whoever listens also looks at the database every second.
"""

from __future__ import annotations

import hashlib
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from server.jobs import local_bell
from server.jobs.models import serves

if TYPE_CHECKING:
    from server.jobs.redis_bell import RedisBell
    from server.site import Site

LOOK_SECONDS = 1.0


def ring_for_job(site: Site, queue: str, job_id: int) -> None:
    """Called after the commit. It never raises or waits."""
    if site.doorbell.redis:
        site.doorbell.redis.send_job(queue, job_id)
    local_bell.ring(site.doorbell.folder, "job", queue)


def ring_for_end(site: Site, submission_id: int) -> None:
    """Called after the commit. It never raises or waits."""
    local_bell.ring(site.doorbell.folder, "end", str(submission_id))
    if site.doorbell.redis:
        site.doorbell.redis.send_end(submission_id)


class Doorbell:
    def __init__(self, site: Site) -> None:
        self._site = site
        self.folder = site.settings.data_folder / "bells"
        self._closing = threading.Event()
        self._lock = threading.Lock()
        self._waiters: dict[threading.Event, str] = {}
        self._hears_ends = False

    @cached_property
    def redis(self) -> RedisBell | None:
        if self._site.settings.redis_url is None:
            return None
        from server.jobs.redis_bell import RedisBell

        site_id = hashlib.sha256(f"queues of {self._site.secret_key}".encode()).hexdigest()[:8]
        return RedisBell(self._site.settings.redis_url, site_id)

    def listen_for_jobs(self, queues: Sequence[str], closing: threading.Event) -> Callable[[], None]:
        """Returns a function that sleeps until it is time to look for a job."""
        idle, wake = threading.Event(), threading.Event()
        local_bell.listen(
            self.folder, "job", lambda name: wake.set() if serves(queues, name) else None, closing
        )
        if self.redis:
            arguments = (queues, idle, wake, closing)
            threading.Thread(target=self.redis.relay_jobs, args=arguments, daemon=True).start()

        def sleep() -> None:
            idle.set()
            wake.wait(LOOK_SECONDS)
            idle.clear()
            wake.clear()

        return sleep

    @property
    def waiter_count(self) -> int:
        return len(self._waiters)

    @contextmanager
    def listening_for_end(self, submission_id: int) -> Iterator[threading.Event]:
        rung = threading.Event()
        with self._lock:
            self._waiters[rung] = str(submission_id)
            if not self._hears_ends:
                self._hears_ends = True
                local_bell.listen(self.folder, "end", self._hear_end, self._closing)
                if self.redis:
                    arguments = (self._hear_end, self._closing)
                    threading.Thread(target=self.redis.relay_ends, args=arguments, daemon=True).start()
        try:
            yield rung
        finally:
            with self._lock:
                del self._waiters[rung]

    def _hear_end(self, submission_id: str) -> None:
        with self._lock:
            for rung, awaited in self._waiters.items():
                if awaited == submission_id:
                    rung.set()

    def close(self) -> None:
        self._closing.set()
        if redis := vars(self).get("redis"):
            redis.close()
