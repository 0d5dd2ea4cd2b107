"""What every view needs of the request."""

from contextlib import suppress
from functools import cached_property
from typing import IO, Annotated, TypeVar

import msgspec
from flask import Request, Response, current_app, g, request
from werkzeug.routing import IntegerConverter, Map

from server.database import Db
from server.errors import Denied
from server.site import Site

T = TypeVar("T")

MAX_ID = 2**31 - 1
RecordId = Annotated[int, msgspec.Meta(ge=1, le=MAX_ID)]


class IdConverter(IntegerConverter):
    regex = r"[0-9]{1,10}"

    def __init__(self, url_map: Map) -> None:
        super().__init__(url_map, min=1, max=MAX_ID)


class UploadRequest(Request):
    def _get_file_stream(self, *_: object, **__: object) -> IO[bytes]:
        """Uploads go straight to the store's disk, so that keeping one needs no copy."""
        site().files.require_room(self.content_length or 0)
        file = site().files.incoming()
        self._incoming.append(file)
        return file

    @cached_property
    def _incoming(self) -> list[IO[bytes]]:
        return []

    def close(self) -> None:
        """Also removes what an upload that broke off has left. On a full disk, closing that fails."""
        for file in self._incoming:
            with suppress(OSError):
                file.close()
        super().close()


def site() -> Site:
    found: Site = current_app.extensions["site"]
    return found


def db() -> Db:
    """The request's session."""
    if "db" not in g:
        g.db = site().db()
    session: Db = g.db
    return session


def close_db(_: BaseException | None) -> None:
    if session := g.pop("db", None):
        session.close()


def json_response(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, mimetype="application/json")


def json_body(schema: type[T]) -> T:
    try:
        return msgspec.json.decode(request.get_data(), type=schema)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise Denied(400, "bad_body", f"The request's JSON is not as expected: {error}") from None
