"""/healthz, for a proxy, a container engine or a monitor."""

from flask import Blueprint, Response
from sqlalchemy.exc import SQLAlchemyError

from server.jobs import health as jobs_health
from server.jobs.models import PREDICTIONS_QUEUE
from server.web import db, json_response, site

pages = Blueprint("health", __name__)


@pages.get("/healthz")
def healthz() -> Response:
    """503 only without a database: in any other trouble, boards are served and uploads can be kept."""
    try:
        has_worker = jobs_health.why_unserved(db(), PREDICTIONS_QUEUE) is None
    except SQLAlchemyError:
        return json_response({"status": "down", "checks": {"database": False}}, 503)
    db().release()
    checks = {"database": True, "worker": has_worker, "disk": site().files.room_for_uploads() > 0}
    if redis := site().doorbell.redis:
        checks["redis"] = redis.trouble() is None
    return json_response({"status": "ok" if all(checks.values()) else "degraded", "checks": checks})
