from pathlib import Path
from typing import get_args

from flask import Blueprint, flash, redirect, render_template, send_file, url_for
from sqlalchemy import select
from werkzeug import Response

from server.accounts import teams
from server.accounts.access import current_actor, current_viewer
from server.audit.models import AuditEvent
from server.competition.models import Phase
from server.competition.services import all_phases
from server.errors import NotFound
from server.forms import require_certainty, typed
from server.organizer import releases
from server.organizer.paging import asked_id, asked_text, paged
from server.submissions import services
from server.submissions.models import Status, Submission
from server.web import db

pages = Blueprint("submissions", __name__, url_prefix="/submissions")


@pages.get("")
def index() -> str:
    slug, team_id, status = asked_text("phase"), asked_id("team"), asked_text("status")
    query = select(Submission)
    if slug:
        query = query.where(Submission.phase.has(Phase.slug == slug))
    if team_id:
        query = query.where(Submission.team_id == team_id)
    if status == "disqualified":
        query = query.where(Submission.disqualified_for.is_not(None))
    elif status:
        query = query.where(Submission.status == status)
    filters = {"phase": slug, "team": team_id, "status": status}
    return render_template(
        "organizer/submissions.html",
        phases=[(phase.slug, phase.title) for phase in all_phases(db())],
        teams=[(team.id, team.name) for team in teams.all_teams(db())],
        statuses=[(word, word) for word in (*get_args(Status), "disqualified")],
        filters=filters,
        page=paged(query, Submission.id, filters),
    )


def _find(submission_id: int) -> Submission:
    submission = db().get(Submission, submission_id)
    if submission is None:
        raise NotFound(f"There is no submission {submission_id}.")
    return submission


@pages.get("/<id:submission_id>")
def show(submission_id: int) -> str:
    submission = _find(submission_id)
    history = select(AuditEvent).where(AuditEvent.subject == f"submission {submission_id}")
    return render_template(
        "organizer/submission.html",
        submission=submission,
        results=services.results_of(db(), submission, current_viewer()),
        budget=services.budget_of(submission),
        can_retry=services.can_retry,
        obstacle_to_release=releases.obstacle_to_release(db(), submission.phase),
        events=db().scalars(history.order_by(AuditEvent.id.desc())).all(),
    )


@pages.get("/<id:submission_id>/file")
def download_file(submission_id: int) -> Response:
    submission = _find(submission_id)
    if submission.pruned_at:
        raise NotFound(f"The file of submission {submission_id} has been pruned.")
    return _attachment(db().site.files.path(submission.file_hash), f"{submission_id}-{submission.file_name}")


@pages.get("/<id:submission_id>/answers")
def download_answers(submission_id: int) -> Response:
    run = _find(submission_id).run
    if run is None or run.predictions_hash is None:
        raise NotFound(f"Submission {submission_id} is not a model that has run.")
    return _attachment(db().site.files.path(run.predictions_hash), f"{submission_id}-answers.json")


def _attachment(path: Path, name: str) -> Response:
    """A team chose the content and the name, so the browser must never show it as a page."""
    return send_file(path, "application/octet-stream", as_attachment=True, download_name=name)


def _done(submission_id: int, message: str) -> Response:
    flash(message, "good")
    return redirect(url_for(".show", submission_id=submission_id), 303)


@pages.post("/<id:submission_id>/disqualify")
def disqualify(submission_id: int) -> Response:
    services.disqualify(db(), _find(submission_id), typed("reason"), current_actor())
    return _done(submission_id, "The entry is off the board. Its team sees the reason.")


@pages.post("/<id:submission_id>/reinstate")
def reinstate(submission_id: int) -> Response:
    services.reinstate(db(), _find(submission_id), typed("reason"), current_actor())
    return _done(submission_id, "The entry counts again.")


@pages.post("/<id:submission_id>/release")
def release(submission_id: int) -> Response:
    require_certainty()
    submission = _find(submission_id)
    releases.release(db(), submission.phase, [submission], current_actor())
    return _done(submission_id, f"{submission.entrant} can now see this entry drawn over the labels.")
