"""Behind a proxy, the address that people use and who they are come from explicit settings."""

from collections.abc import Iterable
from urllib.parse import urlsplit
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask
from werkzeug.middleware.proxy_fix import ProxyFix

from server.settings import Settings


def register(app: Flask, settings: Settings) -> None:
    wrapped: WSGIApplication = app.wsgi_app
    if settings.public_url:
        wrapped = _at_address(wrapped, settings.public_url)
    if settings.proxies:
        # Each proxy appends to X-Forwarded-For, but replaces X-Forwarded-Proto.
        wrapped = ProxyFix(wrapped, x_for=settings.proxies, x_proto=1)
    app.wsgi_app = wrapped  # type: ignore[method-assign,assignment]


def _at_address(application: WSGIApplication, url: str) -> WSGIApplication:
    address = urlsplit(url)

    def addressed(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        environ["wsgi.url_scheme"], environ["HTTP_HOST"] = address.scheme, address.netloc
        return application(environ, start_response)

    return addressed
