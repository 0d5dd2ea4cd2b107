"""What guards every request: sessions, CSRF tokens, headers, rate limits and trust in proxies."""

from flask import Flask

from server.security import csrf, headers, proxy, rate_limits, sessions
from server.settings import Settings


def register(app: Flask, settings: Settings) -> None:
    """Call it once every view is registered."""
    proxy.register(app, settings)
    sessions.register(app)
    csrf.register(app)
    headers.register(app)
    rate_limits.register(app, settings)
