from flask import Blueprint, flash, redirect, render_template, request, url_for
from werkzeug import Response

from server.accounts.access import current_actor
from server.errors import Denied
from server.forms import require_certainty
from server.organizer import pruning
from server.web import db
from templates.wording import counted

DEFAULT_DAYS = 7

pages = Blueprint("storage", __name__, url_prefix="/storage")


def _days() -> int:
    days = request.values.get("days", str(DEFAULT_DAYS))
    if not days.isdecimal() or len(days) > 4:
        raise Denied(422, "bad_days", "The age is a whole number of days, from 0 to 9999.")
    return int(days)


@pages.get("")
def index() -> str:
    return render_template(
        "organizer/storage.html",
        days=_days(),
        files=pruning.prunable(db(), _days()),
        model_sizes=pruning.model_sizes(db()),
        free_bytes=db().site.files.free_bytes(),
    )


@pages.post("/prune")
def prune() -> Response:
    require_certainty()
    files = pruning.prune(db(), _days(), current_actor())
    flash(f"Pruned {counted(len(files), 'model file')}.", "good")
    return redirect(url_for(".index", days=_days()), 303)
