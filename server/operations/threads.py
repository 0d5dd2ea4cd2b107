"""gunicorn's threaded worker, made to hold out against clients that stall."""

import contextlib
import errno
import select
import socket
import time
from collections.abc import Callable
from typing import Any

from gunicorn.workers.gthread import ThreadWorker

THREADS = 192
SPARE_THREADS = 32
STALL_SECONDS = 30
STALL_SECONDS_WHEN_SHORT = 1
MIN_BYTES_PER_SECOND = 1000
LINGER_SECONDS = 30


class ImpatientSocket(socket.socket):
    """Gives up on a client that has fallen too far behind the lowest rate, by silence or by trickling."""

    allowed_lag: Callable[[], float]
    lag = 0.0

    def recv(self, size: int, flags: int = 0, /) -> bytes:
        if self.gettimeout() is not None:
            return super().recv(size, flags)
        while True:
            try:
                data = super().recv(size, flags | socket.MSG_DONTWAIT)
            except BlockingIOError:
                self._await_data()
            else:
                self.lag = max(0, self.lag - len(data) / MIN_BYTES_PER_SECOND)
                return data

    def _await_data(self) -> None:
        if self.lag >= self.allowed_lag():
            raise ConnectionResetError(errno.ECONNRESET, "The client has stalled.")
        poller, started = select.poll(), time.monotonic()
        poller.register(self, select.POLLIN)
        poller.poll(250)
        self.lag += time.monotonic() - started


class PatientThreads(ThreadWorker):  # type: ignore[misc]
    requests_in_hand = 0

    def runs_short(self) -> bool:
        return not self.alive or self.requests_in_hand > THREADS - SPARE_THREADS

    def _allowed_lag(self) -> float:
        return STALL_SECONDS_WHEN_SHORT if self.runs_short() else STALL_SECONDS

    def enqueue_req(self, conn: Any) -> None:
        if not isinstance(conn.sock, ImpatientSocket):
            conn.sock = ImpatientSocket(fileno=conn.sock.detach())
            conn.sock.allowed_lag = self._allowed_lag
            conn.data_ready = True
            if hasattr(socket, "TCP_USER_TIMEOUT"):  # Linux: for a client that stops reading a download
                conn.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, 2 * STALL_SECONDS * 1000)
        self.requests_in_hand += 1
        super().enqueue_req(conn)

    def finish_request(self, conn: Any, future: Any) -> None:
        self.requests_in_hand -= 1
        super().finish_request(conn, future)

    def handle(self, conn: Any) -> Any:
        keep_alive = super().handle(conn)
        if not keep_alive:
            self._linger(conn.sock)
        return keep_alive

    def _linger(self, client: socket.socket) -> None:
        """Closing on an unread upload resets the connection, and the client would lose our refusal with it.

        gunicorn lingers too, but briefly, and on the thread that accepts connections.
        """
        deadline = time.monotonic() + LINGER_SECONDS
        with contextlib.suppress(OSError):
            client.setblocking(True)
            client.shutdown(socket.SHUT_WR)
            while client.recv(1 << 18) and time.monotonic() < deadline and not self.runs_short():
                pass
        with contextlib.suppress(OSError):
            client.shutdown(socket.SHUT_RD)
