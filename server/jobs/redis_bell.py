"""The bell between machines. rq queues carry the ids of jobs, and a channel those of ended submissions.

Nothing here raises, and no request or job waits for it.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry
from rq import Queue
from rq.exceptions import DequeueTimeout

from server.jobs.models import serves

log = logging.getLogger(__name__)

TIMEOUT_SECONDS = 2
PAUSE_SECONDS = 1


class RedisBell:
    def __init__(self, url: str, site_id: str) -> None:
        self.connection = Redis.from_url(
            url,
            socket_timeout=TIMEOUT_SECONDS,
            socket_connect_timeout=TIMEOUT_SECONDS,
            retry=Retry(NoBackoff(), 0),
        )
        # Several competitions may share one Redis.
        self._prefix = f"torsobench-{site_id}-"
        self._channel = f"{self._prefix}endings"
        self._sender = ThreadPoolExecutor(1, "redis")
        self._trouble: str | None = None
        self._next_try = 0.0

    def queue(self, name: str) -> Queue:
        return Queue(self._prefix + name, connection=self.connection)

    def send_job(self, queue: str, job_id: int) -> None:
        self._send(lambda: self._push(queue, [str(job_id)]))

    def send_end(self, submission_id: int) -> None:
        self._send(lambda: self.connection.publish(self._channel, submission_id))

    def refill(self, queued: Mapping[str, Sequence[int]]) -> None:
        """Puts back the ids that Redis has lost or never got."""

        def push_missing() -> None:
            for name, job_ids in queued.items():
                present = set(self.queue(name).get_job_ids())
                self._push(name, [job_id for job_id in map(str, job_ids) if job_id not in present])

        self._send(push_missing)

    def relay_jobs(
        self, wanted: Sequence[str], idle: threading.Event, wake: threading.Event, closing: threading.Event
    ) -> None:
        """Takes ids only while the lane is idle, so that a busy worker leaves them to the others."""
        while not closing.is_set():
            if idle.wait(1):
                with self._trying(closing), suppress(DequeueTimeout):
                    keys = self._keys(wanted)
                    key, job_id = Queue.lpop(keys, 1, self.connection)
                    if idle.is_set():
                        idle.clear()
                        wake.set()
                    else:
                        self.connection.lpush(key, job_id)

    def relay_ends(self, hear: Callable[[str], None], closing: threading.Event) -> None:
        while not closing.is_set():
            with self._trying(closing), self.connection.pubsub(ignore_subscribe_messages=True) as channel:
                channel.subscribe(self._channel)
                while not closing.is_set():
                    if message := channel.get_message(timeout=1):
                        hear(message["data"].decode())

    def trouble(self) -> str | None:
        if time.monotonic() >= self._next_try:
            with self._trying():
                self.connection.ping()
        return self._trouble

    def close(self) -> None:
        self._sender.shutdown()

    def _keys(self, wanted: Sequence[str]) -> list[str]:
        names = set(wanted)
        if any(name.endswith("*") for name in wanted):
            ours = (queue.name for queue in Queue.all(self.connection) if queue.name.startswith(self._prefix))
            names.update(
                filter(lambda name: serves(wanted, name), (n.removeprefix(self._prefix) for n in ours))
            )
        return [self.queue(name).key for name in names]

    def _push(self, name: str, job_ids: Sequence[str]) -> None:
        queue = self.queue(name)
        with self.connection.pipeline(transaction=False) as pipeline:
            pipeline.sadd(queue.redis_queues_keys, queue.key)
            for job_id in job_ids:
                queue.push_job_id(job_id, pipeline)
            pipeline.execute()

    def _send(self, act: Callable[[], object]) -> None:
        def unless_just_failed() -> None:
            if time.monotonic() >= self._next_try:
                with self._trying():
                    act()

        with suppress(RuntimeError):  # The process is on its way out.
            self._sender.submit(unless_just_failed)

    @contextmanager
    def _trying(self, pause_on: threading.Event | None = None) -> Iterator[None]:
        try:
            yield
        except (RedisError, OSError) as error:
            if self._trouble is None:
                log.warning("Redis does not answer; check REDIS_URL. Work goes on without it. (%s)", error)
            self._trouble, self._next_try = str(error), time.monotonic() + PAUSE_SECONDS
            if pause_on:
                pause_on.wait(PAUSE_SECONDS)
        else:
            if self._trouble:
                log.info("Redis answers again.")
            self._trouble = None
