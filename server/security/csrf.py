"""Whatever a cookie authorises must come from one of our own pages."""

from flask import Flask, current_app, request
from flask_wtf.csrf import ValidationError, generate_csrf, validate_csrf

from server.accounts.access import SAFE_METHODS, bearer_token, is_api, is_upload_view
from server.errors import Denied


def register(app: Flask) -> None:
    # A token lasts as long as its session, however slow the upload that it travels with.
    app.config["WTF_CSRF_TIME_LIMIT"] = None
    app.jinja_env.globals["csrf_token"] = generate_csrf
    app.before_request(_check_early)


def _check_early() -> None:
    if request.method in SAFE_METHODS or request.endpoint is None:
        return
    if not is_upload_view(current_app.view_functions[request.endpoint]):
        require_csrf_token()


def require_csrf_token() -> None:
    """Reads the body. Requests whose cookie counts for nothing need no token."""
    if is_api() or bearer_token() is not None:
        return
    try:
        validate_csrf(request.form.get("csrf_token"))
    except ValidationError:
        message = (
            "The form is out of date or came from another site, so nothing was done. "
            "Reload its page and send it again. Cookies must be allowed."
        )
        raise Denied(400, "stale_form", message) from None
