"""Everything under /organizer, behind one guard."""

from flask import Blueprint

from server.accounts.access import organizer_required
from server.organizer import (
    audit_views,
    people_views,
    phase_views,
    queue_views,
    rules_views,
    storage_views,
    submission_views,
)

pages = Blueprint("organizer", __name__, url_prefix="/organizer")
pages.before_request(organizer_required(lambda: None))

for views in (
    queue_views,
    phase_views,
    submission_views,
    people_views,
    rules_views,
    storage_views,
    audit_views,
):
    pages.register_blueprint(views.pages)
