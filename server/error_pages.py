"""Every error ends here: as JSON under /api, and as a page elsewhere."""

import errno
import sqlite3

from flask import Flask, Response, current_app, g, make_response, render_template, request
from sqlalchemy.exc import DBAPIError, InterfaceError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeout
from sqlalchemy.orm.exc import ObjectDeletedError
from werkzeug.exceptions import ClientDisconnected, HTTPException

from evaluator.errors import Refused
from server.accounts.access import NOBODY, is_api
from server.database import describe_failure
from server.errors import Denied, ErrorOut, Problem
from server.web import json_response

POSTGRESQL_DISK_FULL = "53100"


def register(app: Flask) -> None:
    app.register_error_handler(Exception, answer)


def answer(error: Exception) -> Response:
    denied = _as_denial(error)
    if denied.status >= 500 and not isinstance(error, Refused):
        # It may be the database that has failed, and then nobody can be identified for the page.
        g.setdefault("viewer", NOBODY)
        # The path could hold an invitation's secret.
        fields = {"endpoint": request.endpoint, "cause": describe_failure(error)}
        is_bug = denied.status == 500
        current_app.logger.error(denied.code, exc_info=error if is_bug else None, extra={"fields": fields})
    problem = Problem(denied.code, str(denied))
    if is_api():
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
    if isinstance(error, ClientDisconnected):
        return Denied(408, "upload_stalled", "The upload broke off, and nothing was stored. Send it again.")
    if isinstance(error, HTTPException):
        return Denied(
            error.code or 500, error.name.lower().replace(" ", "_"), error.description or error.name
        )
    if isinstance(error, ObjectDeletedError):
        return Denied(410, "removed", "The organizers have just removed this team or phase. Ask them.")
    if _is_disk_full(error):
        message = "The server's disk is full, and nothing was stored. Tell the organizers, and send it again."
        return Denied(507, "disk_full", message)
    if isinstance(error, OperationalError | InterfaceError | PoolTimeout) or _has_lost_connection(error):
        message = "The database did not answer. Send the request again: a repeated upload is harmless."
        return Denied(503, "database_unavailable", message, retry_after=2)
    return Denied(500, "server_fault", "Something went wrong on our side. It is in the server's log.")


def _is_disk_full(error: Exception) -> bool:
    if isinstance(error, DBAPIError):
        return (
            getattr(error.orig, "sqlite_errorcode", None)
            in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_SHMSIZE)
            or getattr(error.orig, "pgcode", None) == POSTGRESQL_DISK_FULL
        )
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def _has_lost_connection(error: Exception) -> bool:
    return isinstance(error, DBAPIError) and error.connection_invalidated
