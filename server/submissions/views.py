from flask import Blueprint, flash, redirect, render_template, request, url_for
from werkzeug import Response

from server.accounts.access import (
    current_team,
    current_viewer,
    signed_in_required,
    takes_upload,
    team_required,
)
from server.competition.models import Phase
from server.competition.services import find_phase
from server.errors import Denied
from server.leaderboard import entries, finals
from server.leaderboard.board import choose_view
from server.submissions import intake, overlays, quota, services
from server.submissions.presentation import present
from server.submissions.receiving import receive
from server.web import db
from templates import charts

pages = Blueprint("submissions", __name__)


@pages.get("/phases/<slug>/submissions")
@team_required
def own(slug: str) -> str:
    return _own_page(find_phase(db(), slug))


@pages.post("/phases/<slug>/submissions")
@takes_upload
def upload(slug: str) -> Response | tuple[str, int]:
    phase, received = find_phase(db(), slug), None
    try:
        received = receive(phase)
        submission = intake.accept(db(), phase, current_team(), received)
    except Denied as denied:
        return _own_page(phase, str(denied), received.classes if received else None), denied.status
    repeated = 1 if submission.received_at != received.at else None
    return redirect(url_for(".show", submission_id=submission.id, repeated=repeated), 303)


def _own_page(phase: Phase, problem: str | None = None, classes: str | None = None) -> str:
    team = current_team()
    scored = entries.candidates(db(), phase, team.id)
    marks = [
        charts.Mark(f"No. {entry.submission_id}", entry.received_at.timestamp(), entry.public_score)
        for entry in scored
        if entry.public_score is not None
    ]
    times = [entry.received_at for entry in scored]
    final, is_chosen = finals.final_entry_of(db(), phase, team)
    return render_template(
        "submissions/own.html",
        phase=phase,
        problem=problem,
        classes=classes or "",
        largest_upload=intake.largest_upload(phase),
        quota=quota.quota_of(db(), phase, team),
        submissions=services.submissions_of(db(), phase, team),
        scored={entry.submission_id: entry for entry in scored},
        budgets={
            entry.submission_id: services.budget_in(phase, entry.measurement, entry.robot_ms).coarse()
            for entry in scored
        },
        final=final,
        is_chosen=is_chosen,
        progress=charts.Scatter.of(marks, charts.time_axis(times)) if len(marks) > 1 else None,
    )


@pages.get("/submissions/<id:submission_id>")
@signed_in_required
def show(submission_id: int) -> str:
    viewer = current_viewer()
    submission = services.find_submission(db(), submission_id, viewer)
    phase, team = submission.phase, submission.team
    part = choose_view(phase, viewer, part=request.args.get("part")).part
    return render_template(
        "submissions/show.html",
        phase=phase,
        submission=submission,
        shown=present(db(), submission, viewer, request.base_url),
        part=part,
        floor=(phase.shown_round.floors or {}).get(part),
        is_own=viewer.as_team().may_see(submission.team_id),
        is_final=team is not None and finals.final_entry_of(db(), phase, team)[0] == submission.id,
        has_overlays=overlays.may_browse(submission, viewer),
    )


@pages.post("/submissions/<id:submission_id>/cancel")
@team_required
def cancel(submission_id: int) -> Response:
    submission = services.find_submission(db(), submission_id, current_viewer().as_team())
    services.cancel(db(), submission)
    flash(f"Submission {submission_id} is cancelled, and cost no quota.", "good")
    return redirect(url_for(".own", slug=submission.phase.slug), 303)


@pages.post("/submissions/<id:submission_id>/final")
@team_required
def choose_final(submission_id: int) -> Response:
    submission = services.find_submission(db(), submission_id, current_viewer().as_team())
    finals.choose(db(), submission.phase, current_team(), submission)
    flash(f"Submission {submission_id} is your final entry.", "good")
    return redirect(url_for(".own", slug=submission.phase.slug), 303)


@pages.post("/phases/<slug>/final/clear")
@team_required
def clear_final(slug: str) -> Response:
    finals.choose(db(), find_phase(db(), slug), current_team(), None)
    flash("Your best public entry stands for you again.", "good")
    return redirect(url_for(".own", slug=slug), 303)
