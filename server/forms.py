"""What a form or a query says, for the views of every subject."""

import re

from flask import redirect, request
from werkzeug import Response

from server.errors import Denied


def typed(field: str) -> str:
    return request.form.get(field, "")


def asked_flag(parameter: str) -> bool:
    return request.args.get(parameter, "").lower() in ("1", "true")


def require_certainty() -> None:
    if not typed("certain"):
        raise Denied(422, "not_confirmed", "This cannot be undone. Tick the box to go ahead.")


def next_path() -> str:
    """`next`, if that is a path of this site. Browsers read //host and /\\host as another site."""
    wanted = request.values.get("next", "")
    is_ours = re.fullmatch(r"/(?!/)[^\\\x00-\x20\x7f]{0,2000}", wanted)
    return wanted if is_ours else "/"


def go_back() -> Response:
    return redirect(next_path(), 303)
