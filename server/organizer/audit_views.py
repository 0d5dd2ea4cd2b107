from flask import Blueprint, render_template
from sqlalchemy import or_, select

from server.audit.models import AuditEvent
from server.organizer.paging import asked_text, paged
from server.web import db

pages = Blueprint("audit", __name__, url_prefix="/audit")


@pages.get("")
def index() -> str:
    action, words = asked_text("action"), asked_text("words")
    query = select(AuditEvent)
    if action:
        query = query.where(AuditEvent.action == action)
    if words:
        details = (AuditEvent.details[key].as_string() for key in ("team", "reason"))
        searched = (AuditEvent.actor, AuditEvent.subject, *details)
        query = query.where(or_(*(column.icontains(words[:200], autoescape=True) for column in searched)))
    filters: dict[str, str | int | None] = {"action": action, "words": words}
    return render_template(
        "organizer/audit.html",
        actions=[(word, word) for word in sorted(db().scalars(select(AuditEvent.action).distinct()))],
        filters=filters,
        page=paged(query, AuditEvent.id, filters),
    )
