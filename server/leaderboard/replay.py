"""Repeats the last answer to a visitor's request for a board, for as long as it would come out the same.

Everybody reloads the board on deadline night. This way each request costs one small query.
"""

import gzip
import hashlib
import re
import threading
import time
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask
from werkzeug.http import parse_accept_header, parse_etags
from werkzeug.wrappers import Response

from server import clock
from server.database import glance
from server.operations import logs
from server.site import Site

MAX_ANSWERS = 64

_BOARD = re.compile(r"(?P<api>/api/v1)?/phases/[^/]+/leaderboard(\.csv)?")
_STATE = "SELECT phases.id, revision, applied_at FROM phases, competition ORDER BY phases.id"
_NOT_REPEATED = ("content-length", "x-request-id")


@dataclass(frozen=True)
class Answer:
    state: Hashable
    asked_at: float
    headers: list[tuple[str, str]]
    body: bytes
    tag: str

    @cached_property
    def compressed(self) -> bytes:
        return gzip.compress(self.body, 1, mtime=0)


def register(app: Flask, site: Site) -> None:
    app.wsgi_app = Replay(app.wsgi_app, site)  # type: ignore[method-assign]


class Replay:
    def __init__(self, application: WSGIApplication, site: Site) -> None:
        self._application, self._site = application, site
        self._answers: dict[Hashable, Answer] = {}
        self._asking = threading.Lock()

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        is_visitor = "HTTP_AUTHORIZATION" not in environ and "HTTP_COOKIE" not in environ
        board = is_visitor and environ["REQUEST_METHOD"] == "GET" and _BOARD.fullmatch(environ["PATH_INFO"])
        started = time.perf_counter()
        if not board or (state := self._state(board)) is None:
            return self._application(environ, start_response)
        key = (environ["wsgi.url_scheme"], environ.get("HTTP_HOST"), board[0], environ.get("QUERY_STRING"))
        answer = self._answers.get(key)
        if answer is None or answer.state != state:
            # One request asks for the newest board, and all that came before it asked share the answer.
            with self._asking:
                answer = self._answers.get(key)
                if answer is None or (answer.state != state and answer.asked_at < started):
                    return self._ask(key, board, environ, start_response)
        status, body = _send(answer, environ, start_response)
        logs.log_request(environ, board[0], status, started)
        return [body]

    def _state(self, board: re.Match[str]) -> Hashable:
        """A page also shows what is open and what is closed, so it lasts a second at most."""
        rows = glance(self._site.glancing_engine, _STATE)
        return (rows, None if board["api"] else int(clock.now().timestamp())) if rows else None

    def _ask(
        self, key: Hashable, board: re.Match[str], environ: WSGIEnvironment, start_response: StartResponse
    ) -> Iterable[bytes]:
        asked_at, state = time.perf_counter(), self._state(board)
        response = Response.from_app(self._application, environ, buffered=True)
        if response.status_code != 200 or "Set-Cookie" in response.headers:
            return response(environ, start_response)
        body = response.get_data()
        tag = hashlib.sha256(body).hexdigest()[:24]
        response.set_etag(tag, weak=True)
        response.vary.add("Accept-Encoding")
        headers = [(name, value) for name, value in response.headers if name.lower() not in _NOT_REPEATED]
        self._answers.pop(key, None)
        answer = self._answers[key] = Answer(state, asked_at, headers, body, tag)
        if len(self._answers) > MAX_ANSWERS:
            del self._answers[next(iter(self._answers))]
        return [_send(answer, environ, start_response)[1]]


def _send(answer: Answer, environ: WSGIEnvironment, start_response: StartResponse) -> tuple[int, bytes]:
    headers = [*answer.headers, ("X-Request-ID", logs.request_id(environ))]
    if (known := environ.get("HTTP_IF_NONE_MATCH")) and parse_etags(known).contains_weak(answer.tag):
        start_response("304 NOT MODIFIED", headers)
        return 304, b""
    body = answer.body
    if _takes_gzip(environ.get("HTTP_ACCEPT_ENCODING")):
        body = answer.compressed
        headers.append(("Content-Encoding", "gzip"))
    start_response("200 OK", [*headers, ("Content-Length", str(len(body)))])
    return 200, body


@lru_cache(maxsize=32)
def _takes_gzip(accepted: str | None) -> bool:
    return parse_accept_header(accepted)["gzip"] > 0
