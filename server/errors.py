"""Refusals that have a code and an HTTP status."""

import msgspec

from evaluator.errors import Refused


class Problem(msgspec.Struct):
    code: str
    message: str


class ErrorOut(msgspec.Struct):
    error: Problem


class Denied(Refused):
    def __init__(self, status: int, code: str, message: str, *, retry_after: int | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.code = code
        self.retry_after = retry_after


class NotFound(Denied):
    """Also for what exists but is somebody else's, so that the answer does not tell which."""

    def __init__(self, message: str) -> None:
        super().__init__(404, "not_found", message)
