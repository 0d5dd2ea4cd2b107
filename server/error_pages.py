"""Every error ends here: as JSON under /api, and as a page elsewhere."""

import errno

from flask import Flask, Response, current_app, make_response, render_template, request
from sqlalchemy.exc import OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeout
from werkzeug.exceptions import HTTPException

from evaluator.errors import Refused
from server.errors import Denied, ErrorOut, Problem
from server.web import json_response


def register(app: Flask) -> None:
    app.register_error_handler(Exception, answer)


def answer(error: Exception) -> Response:
    denied = _as_denial(error)
    if denied.status >= 500 and not isinstance(error, Refused):
        current_app.logger.error("%s %s failed", request.method, request.path, exc_info=error)
    problem = Problem(denied.code, str(denied))
    if request.path.startswith("/api/"):
        response = json_response(ErrorOut(problem), denied.status)
    else:
        response = make_response(
            render_template("error.html", status=denied.status, problem=problem), denied.status
        )
    if isinstance(error, HTTPException):
        response.headers.update((key, value) for key, value in error.get_headers() if key != "Content-Type")
    if denied.retry_after is not None:
        response.headers["Retry-After"] = str(denied.retry_after)
    if denied.status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


def _as_denial(error: Exception) -> Denied:
    if isinstance(error, Denied):
        return error
    if isinstance(error, Refused):
        return Denied(422, "refused", str(error))
    if isinstance(error, HTTPException):
        return Denied(
            error.code or 500, error.name.lower().replace(" ", "_"), error.description or error.name
        )
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        message = "The server's disk is full, and nothing was stored. Tell the organizers, and send it again."
        return Denied(507, "disk_full", message)
    if isinstance(error, OperationalError | PoolTimeout):
        message = "The database did not answer. Send the request again: a repeated upload is harmless."
        return Denied(503, "database_unavailable", message, retry_after=2)
    return Denied(500, "server_fault", "Something went wrong on our side. It is in the server's log.")
