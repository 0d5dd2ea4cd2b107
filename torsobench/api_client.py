"""A team's side of the HTTP API."""

import time
from collections.abc import Callable
from typing import IO, Any
from urllib.parse import quote

import click
import httpx

from evaluator.errors import Refused
from evaluator.text import printable

WAIT_SECONDS = 30
"""Below the minute after which many proxies give up on an answer."""
RETRY_PAUSES = (0.5, 1, 2, 4, 8, 15, 15, 15)
_RESTARTING = (502, 503, 504)

Submission = dict[str, Any]


def connect(url: str, token: str) -> httpx.Client:
    try:
        address = httpx.URL(url.strip())
    except httpx.InvalidURL:
        address = httpx.URL()
    if address.scheme not in ("http", "https") or not address.host:
        raise Refused("TORSOBENCH_URL is not an address. Set it to the server's, beginning with https://.")
    if not (token.strip() and token.isascii() and token.strip().isprintable()):
        raise Refused("TORSOBENCH_TOKEN is not a token. Copy it again, without quotes.")
    return httpx.Client(
        base_url=f"{str(address).rstrip('/').removesuffix('/api/v1')}/api/v1",
        headers={"Authorization": f"Bearer {token.strip()}"},
        timeout=httpx.Timeout(10 * WAIT_SECONDS, connect=10),
    )


def upload(client: httpx.Client, phase: str, name: str, file: IO[bytes], classes: str | None) -> Submission:
    """Safe to repeat: the server answers the same file and options with the first submission."""
    path = f"/phases/{quote(phase, safe='')}/submissions"
    fields = {"classes": classes} if classes else {}
    return _answer(
        lambda: client.post(path, files={"file": (name, file, "application/octet-stream")}, data=fields),
        "Run the same command again: a file that did arrive is not counted twice.",
    )


def await_end(client: httpx.Client, submission: Submission) -> Submission:
    path, mend = f"/submissions/{submission['id']}", f"The submission is safe: {submission['url']}"
    told = None
    while submission["status"] in ("queued", "running"):
        if (delay := submission["delay"]) and delay != told:
            click.echo(printable(delay, 500), err=True)
        told = delay
        asked = time.monotonic()
        submission = _answer(lambda: client.get(path, params={"wait": WAIT_SECONDS}), mend)
        if submission["status"] in ("queued", "running"):
            # A busy server answers at once.
            time.sleep(max(0, asked + 1 - time.monotonic()))
    return submission


def _answer(send: Callable[[], httpx.Response], mend: str) -> Submission:
    for pause in (*RETRY_PAUSES, None):
        try:
            response = send()
            if response.status_code not in _RESTARTING:
                return _submission(response)
            trouble = f"it answered {response.status_code} {response.reason_phrase}"
        except httpx.TransportError as error:
            trouble = str(error) or type(error).__name__
        if pause is None or "SSL" in trouble:
            break
        click.echo(
            f"The server is not available ({printable(trouble)}). Trying again in {pause} s.", err=True
        )
        time.sleep(pause)
    raise click.ClickException(f"The server is not available ({printable(trouble)}). {printable(mend, 300)}")


def _submission(response: httpx.Response) -> Submission:
    try:
        body = response.json()
    except ValueError:
        body = None
    if isinstance(body, dict) and {"id", "status", "url"} <= body.keys():
        return body
    if isinstance(body, dict) and isinstance(body.get("error"), dict):
        message = printable(str(body["error"].get("message")), 2000)
        raise Refused(message) if response.is_client_error else click.ClickException(message)
    if response.is_redirect:
        target = printable(response.headers.get("Location", "").partition("/api/v1")[0])
        raise Refused(f"The server has moved to {target}. If you trust it, set TORSOBENCH_URL to that.")
    if response.status_code == httpx.codes.REQUEST_ENTITY_TOO_LARGE:
        raise Refused("The file is larger than the server takes. Compress it, or ask the organizers.")
    raise click.ClickException(
        f"{response.url.host} answered {response.status_code} {printable(response.reason_phrase)}, "
        "and not as torsobench does. Check TORSOBENCH_URL."
    )
