from flask import Blueprint, flash, render_template
from werkzeug import Response

from server.accounts.access import current_actor
from server.competition.services import all_phases
from server.errors import NotFound
from server.forms import go_back
from server.jobs import health
from server.jobs.models import Job
from server.organizer import progress
from server.submissions import services
from server.web import db

pages = Blueprint("queue", __name__)


@pages.get("/", strict_slashes=False)
def overview() -> str:
    phases, redis = all_phases(db()), db().site.doorbell.redis
    return render_template(
        "organizer/overview.html",
        has_phases=bool(phases),
        workers=health.live_workers(db()),
        queues=health.queue_states(db()),
        running=progress.running_jobs(db()),
        rescores=[rescore for phase in phases if (rescore := progress.rescore_of(db(), phase))],
        retryable=progress.retryable_jobs(db()),
        redis_trouble=redis and redis.trouble(),
        free_bytes=db().site.files.free_bytes(),
    )


@pages.post("/jobs/<id:job_id>/retry")
def retry(job_id: int) -> Response:
    job = db().get(Job, job_id)
    if job is None:
        raise NotFound(f"There is no job {job_id}.")
    services.retry(db(), job, current_actor())
    flash(f"Submission {job.submission_id} is queued again.", "good")
    return go_back()
