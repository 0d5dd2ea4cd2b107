"""Limits on guessing passwords, on registering and on uploading."""

import ipaddress
import math
import time
from datetime import timedelta
from typing import Any

from flask import Flask, Response, current_app, request
from flask_limiter import Limiter, RateLimitExceeded
from itsdangerous import BadData, URLSafeSerializer
from werkzeug import Response as BaseResponse

from server import error_pages
from server.accounts.access import SAFE_METHODS, current_viewer, is_upload_view
from server.accounts.credentials import digest
from server.accounts.names import name_key
from server.errors import Denied
from server.settings import Settings

WRONG_PASSWORDS_PER_PLACE = "10 per 10 minutes"
WRONG_PASSWORDS_PER_ACCOUNT = "50 per hour"
WRONG_PASSWORDS_PER_ADDRESS = "200 per 10 minutes"
REGISTRATIONS_PER_ADDRESS = "60 per hour"
UPLOADS_PER_TEAM = "600 per minute"

KNOWN_BROWSER_COOKIE = "torsobench_browser"
REDIS_PATIENCE_SECONDS = 0.25


def register(app: Flask, settings: Settings) -> None:
    patience: dict[str, Any] = dict.fromkeys(
        ("socket_timeout", "socket_connect_timeout"), REDIS_PATIENCE_SECONDS
    )
    limiter = Limiter(
        _address,
        app=app,
        storage_uri=(settings.redis_url or "memory://").replace("unix://", "redis+unix://", 1),
        storage_options=patience if settings.redis_url else {},
        key_prefix="torsobench",
        in_memory_fallback_enabled=True,
        swallow_errors=True,
    )
    limiter.request_filter(lambda: request.method in SAFE_METHODS)
    app.register_error_handler(RateLimitExceeded, lambda error: _refusal(error, limiter))
    views: dict[str, Any] = app.view_functions

    def limit(endpoint: str, rate: str, scope: str, advice: str, **options: Any) -> None:
        rule = limiter.shared_limit(rate, scope, error_message=advice, **options)
        views[endpoint] = rule(views[endpoint])

    guessing = "Too many wrong passwords. A token still signs you in."
    for rate, scope, key, exempt in (
        (WRONG_PASSWORDS_PER_PLACE, "place", _account_and_place, None),
        # Strangers can use these two up, so they spare a browser that has been signed in before.
        (WRONG_PASSWORDS_PER_ACCOUNT, "account", _account, _known_browser),
        (WRONG_PASSWORDS_PER_ADDRESS, "address", _address, _known_browser),
    ):
        for endpoint in ("accounts.sign_in", "accounts.change_password"):
            limit(endpoint, rate, scope, guessing, key_func=key, exempt_when=exempt, deduct_when=_was_wrong)
    limit("accounts.register", REGISTRATIONS_PER_ADDRESS, "register", "Too many registrations from here.")
    for endpoint in [endpoint for endpoint, view in views.items() if is_upload_view(view)]:
        advice = "Your team is uploading too fast, and this file was not stored."
        limit(endpoint, UPLOADS_PER_TEAM, "upload", advice, key_func=_team, exempt_when=lambda: not _team())


def _refusal(error: RateLimitExceeded, limiter: Limiter) -> Response:
    assert limiter.current_limit
    seconds = max(1, math.ceil(limiter.current_limit.reset_at - time.time()))
    wait = f"{seconds} seconds" if seconds <= 120 else f"about {round(seconds / 60)} minutes"
    message = f"{error.description} Try again in {wait}."
    return error_pages.answer(Denied(429, "too_many_requests", message, retry_after=seconds))


def _was_wrong(response: Response) -> bool:
    return response.status_code == 403


def _team() -> str:
    team = current_viewer().team
    return str(team.id) if team else ""


def _address() -> str:
    """One IPv6 customer has a whole /64."""
    try:
        address = ipaddress.ip_address(request.remote_addr or "")
    except ValueError:
        return "unknown"
    if isinstance(address, ipaddress.IPv6Address):
        return str(address.ipv4_mapped or ipaddress.ip_network((int(address), 64), strict=False))
    return str(address)


def _account() -> str:
    user = current_viewer().user if request.endpoint == "accounts.change_password" else None
    return digest(name_key(user.name if user else request.form.get("name", "")))


def _account_and_place() -> str:
    return f"{_account()}/{'known' if _known_browser() else _address()}"


def _signer() -> URLSafeSerializer:
    assert current_app.secret_key
    return URLSafeSerializer(current_app.secret_key, salt="known browser")


def _known_browser() -> bool:
    try:
        return bool(_signer().loads(request.cookies.get(KNOWN_BROWSER_COOKIE, "")) == _account())
    except BadData:
        return False


def remember_browser(response: BaseResponse, user_name: str) -> None:
    proof = _signer().dumps(digest(name_key(user_name)))
    response.set_cookie(
        KNOWN_BROWSER_COOKIE,
        proof,
        timedelta(days=365),
        secure=request.is_secure,
        httponly=True,
        samesite="Strict",
    )
