"""Takes an upload off the request, for the API and the web form alike."""

from flask import request
from werkzeug.exceptions import RequestEntityTooLarge

from evaluator.byte_sizes import MEGABYTE
from server import clock
from server.competition.models import Phase
from server.errors import Denied
from server.security.csrf import require_csrf_token
from server.submissions import intake
from server.submissions.intake import Received
from server.web import db


def receive(phase: Phase) -> Received:
    """Call it once the sender is known: until then a request may only be small."""
    limit, slug = intake.largest_upload(phase), phase.slug
    request.max_content_length = limit + MEGABYTE
    db().release()
    try:
        files = request.files.getlist("file")
    except RequestEntityTooLarge:
        message = f"An upload to phase {slug} may have at most {limit // MEGABYTE:,} MB."
        raise Denied(413, "too_large", message) from None
    require_csrf_token()
    if len(files) != 1 or not files[0].filename:
        message = "Send one file, in the form field `file`, as in: curl -F file=@predictions.json"
        raise Denied(400, "no_file", message)
    classes = request.form.get("classes", "").strip() or None
    return Received(files[0].stream, files[0].filename, classes, clock.now())
