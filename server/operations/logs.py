"""One JSON object per line on standard error. Pass fields as `extra={"fields": {...}}`."""

import logging
import re
import secrets
import time
from datetime import UTC, datetime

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
            line["request_id"] = request_id()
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


def request_id() -> str:
    """The proxy's X-Request-ID, or a new one."""
    if "request_id" not in g:
        sent = request.environ.get("HTTP_X_REQUEST_ID", "")
        g.request_id = sent if _REQUEST_ID.fullmatch(sent) else secrets.token_hex(8)
    found: str = g.request_id
    return found


def register(app: Flask) -> None:
    @app.before_request
    def start_clock() -> None:
        g.started = time.perf_counter()

    @app.after_request
    def log_request(response: Response) -> Response:
        response.headers["X-Request-ID"] = request_id()
        if log.isEnabledFor(logging.INFO) and request.endpoint not in ("static", "health.healthz"):
            fields = {
                "method": request.method,
                "path": _path_without_secrets(),
                "status": response.status_code,
                "ms": round((time.perf_counter() - g.started) * 1000, 1),
                "address": request.remote_addr,
            }
            if response.status_code == 202 or request.method == "POST":
                fields["location"] = _submission_in(response)
            log.info("request", extra={"fields": fields})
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


def _submission_in(response: Response) -> str | None:
    found = re.search(r"/submissions/\d+$", response.location or "")
    return found[0] if found else None
