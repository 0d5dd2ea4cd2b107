"""One JSON object per line on standard error. Pass fields as `extra={"fields": {...}}`."""

import logging
import random
import re
import time
from datetime import UTC, datetime
from wsgiref.types import WSGIEnvironment

import msgspec
from flask import Flask, Response, g, has_request_context, request

log = logging.getLogger("server.requests")

_REQUEST_ID = re.compile(r"[\w-]{8,64}", re.ASCII)
_COULD_BE_SECRET = re.compile(r"[\w-]{20,}")


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        message = record.getMessage()
        if record.name.startswith("gunicorn"):
            # It quotes the paths and headers of requests that it cannot handle.
            message = _COULD_BE_SECRET.sub("…", message)
        line = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "pid": record.process,
            "message": message,
            **getattr(record, "fields", {}),
        }
        if has_request_context():
            line["request_id"] = request_id(request.environ)
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return msgspec.json.encode(line).decode()


def configure() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(handlers=[handler], force=True)
    logging.getLogger("server").setLevel(logging.INFO)
    logging.captureWarnings(True)
    # With a full disk the log cannot be written, and neither can a complaint about that.
    logging.raiseExceptions = False


def request_id(environ: WSGIEnvironment) -> str:
    """The proxy's X-Request-ID, or a new one."""
    if "torsobench.request_id" not in environ:
        sent = environ.get("HTTP_X_REQUEST_ID", "")
        # Not `secrets`: a system call would hand the interpreter to another thread.
        environ["torsobench.request_id"] = (
            sent if _REQUEST_ID.fullmatch(sent) else f"{random.getrandbits(64):016x}"
        )
    found: str = environ["torsobench.request_id"]
    return found


def log_request(environ: WSGIEnvironment, path: str | None, status: int, started: float, **more: str) -> None:
    fields = {
        "method": environ["REQUEST_METHOD"],
        "path": path,
        "status": status,
        "ms": round((time.perf_counter() - started) * 1000, 1),
        "address": environ.get("REMOTE_ADDR"),
        "request_id": request_id(environ),
        **more,
    }
    log.info("request", extra={"fields": fields})


def register(app: Flask) -> None:
    @app.before_request
    def start_clock() -> None:
        g.started = time.perf_counter()

    @app.after_request
    def log_answer(response: Response) -> Response:
        response.headers["X-Request-ID"] = request_id(request.environ)
        if request.endpoint not in ("static", "health.healthz"):
            submission = re.search(r"/submissions/(\d+)$", response.location or "")
            more = {"submission": submission[1]} if submission else {}
            log_request(request.environ, _path_without_secrets(), response.status_code, g.started, **more)
        return response


def _path_without_secrets() -> str | None:
    """The route with only ids and the phase filled in, since an invitation's secret is in its path."""
    if request.url_rule is None:
        return None
    values = request.view_args or {}

    def fill(part: re.Match[str]) -> str:
        value = values.get(part[1])
        return str(value) if isinstance(value, int) or part[1] == "slug" else f"<{part[1]}>"

    return re.sub(r"<(?:[^>]*:)?(\w+)>", fill, request.url_rule.rule)
