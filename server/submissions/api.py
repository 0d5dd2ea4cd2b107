import math

from flask import Blueprint, Response, request

from server import openapi
from server.accounts.access import (
    current_team,
    current_viewer,
    signed_in_required,
    takes_upload,
    team_required,
)
from server.competition.services import find_phase
from server.errors import Denied
from server.jobs.waiting import MAX_WAIT_SECONDS, wait_until_ended
from server.submissions import intake, quota, services
from server.submissions.models import Submission
from server.submissions.presentation import SubmissionBrief, SubmissionOut, present
from server.submissions.receiving import receive
from server.web import db, json_response

api = Blueprint("submissions_api", __name__, url_prefix="/api/v1")

WAIT = openapi.Query(
    "wait",
    {"type": "number", "minimum": 0},
    f"Seconds to wait for the submission to end, of which at most {MAX_WAIT_SECONDS} are granted.",
)
UPLOAD_FORM = {
    "type": "object",
    "required": ["file"],
    "properties": {
        "file": {"type": "string", "format": "binary"},
        "classes": {"type": "string", "description": "Your class order, as ball,robot or 1=ball,2=robot."},
    },
}


@api.post("/phases/<slug>/submissions")
@openapi.operation({200: SubmissionOut, 202: SubmissionOut}, query=[WAIT], form=UPLOAD_FORM, token=True)
@takes_upload
def create_submission(slug: str) -> Response:
    """Submit predictions or a model.

    202 once it is stored. With `wait`: 200 once it has ended, or 422 if it was rejected.
    The same file with the same options returns the first submission.
    """
    seconds, phase = _wait_seconds(), find_phase(db(), slug)
    submission = intake.accept(db(), phase, current_team(), receive(phase))
    if seconds is None:
        return _answer(submission, 202)
    wait_until_ended(db(), submission, seconds)
    status = 422 if submission.status == "rejected" else 200 if submission.has_ended else 202
    return _answer(submission, status)


@api.get("/phases/<slug>/submissions")
@openapi.operation({200: list[SubmissionBrief]}, token=True)
@team_required
def list_submissions(slug: str) -> Response:
    """List your team's submissions, the newest first."""
    own = services.submissions_of(db(), find_phase(db(), slug), current_team())
    return json_response([SubmissionBrief.of(submission) for submission in own])


@api.get("/phases/<slug>/quota")
@openapi.operation({200: quota.Quota}, token=True)
@team_required
def get_quota(slug: str) -> Response:
    """How many submissions your team has left."""
    return json_response(quota.quota_of(db(), find_phase(db(), slug), current_team()))


@api.get("/submissions/<id:submission_id>")
@openapi.operation({200: SubmissionOut}, query=[WAIT], token=True)
@signed_in_required
def get_submission(submission_id: int) -> Response:
    """A submission's status, scorecards and budget."""
    submission = services.find_submission(db(), submission_id, current_viewer())
    wait_until_ended(db(), submission, _wait_seconds() or 0)
    return _answer(submission, 200)


@api.post("/submissions/<id:submission_id>/cancel")
@openapi.operation({200: SubmissionOut}, token=True)
@team_required
def cancel_submission(submission_id: int) -> Response:
    """Cancel a submission that is still queued. It costs no quota."""
    submission = services.find_submission(db(), submission_id, current_viewer().as_team())
    services.cancel(db(), submission)
    return _answer(submission, 200)


def _wait_seconds() -> float | None:
    if "wait" not in request.args:
        return None
    seconds = request.args.get("wait", math.nan, type=float) if request.args["wait"] else MAX_WAIT_SECONDS
    if not seconds >= 0:
        raise Denied(400, "bad_wait", "`wait` is a number of seconds, as in ?wait=30.")
    return seconds


def _answer(submission: Submission, status: int) -> Response:
    url = f"{request.root_url}submissions/{submission.id}"
    response = json_response(present(db(), submission, current_viewer(), url), status)
    response.location = f"{request.script_root}{api.url_prefix}/submissions/{submission.id}"
    return response
