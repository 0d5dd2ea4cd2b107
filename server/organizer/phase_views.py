from datetime import datetime

from flask import Blueprint, flash, redirect, render_template, url_for
from sqlalchemy import select
from werkzeug import Response

from server import clock
from server.accounts import teams
from server.accounts.access import current_actor
from server.competition import rounds, schedule
from server.competition.models import Phase
from server.competition.services import all_phases, find_phase
from server.errors import Denied
from server.forms import require_certainty, typed
from server.leaderboard import entries, finals
from server.organizer import progress, releases
from server.submissions.models import Submission
from server.web import db

pages = Blueprint("phases", __name__, url_prefix="/phases")


@pages.get("")
def index() -> str:
    return render_template("organizer/phases.html", phases=all_phases(db()), schedule=schedule)


@pages.get("/<slug>")
def show(slug: str) -> str:
    phase = find_phase(db(), slug)
    return render_template(
        "organizer/phase.html",
        phase=phase,
        schedule=schedule,
        teams=teams.all_teams(db()),
        zones=_zones(phase),
        finals=_final_entries(phase),
        rescore=progress.rescore_of(db(), phase),
        obstacle_to_reveal=finals.obstacle_to_reveal(db(), phase),
        obstacle_to_release=releases.obstacle_to_release(db(), phase),
    )


def _zones(phase: Phase) -> list[tuple[str, str]]:
    """That of the phase's own deadline comes first."""
    own = phase.rules.closes.isoformat()[-6:] if phase.rules.closes else "+00:00"
    return [(offset, f"UTC{offset}".removesuffix("+00:00")) for offset in dict.fromkeys([own, "+00:00"])]


def _final_entries(phase: Phase) -> list[Submission]:
    ids = [entry.submission_id for entry in entries.all_final_entries(db(), phase).values()]
    submissions = db().scalars(select(Submission).where(Submission.id.in_(ids)))
    return sorted(submissions, key=lambda submission: submission.entrant.casefold())


def _done(slug: str, message: str) -> Response:
    flash(message, "good")
    return redirect(url_for(".show", slug=slug), 303)


@pages.post("/<slug>/extensions")
def extend(slug: str) -> Response:
    phase, team, closes = find_phase(db(), slug), teams.find_team(db(), typed("team")), _typed_instant()
    schedule.extend(db(), phase, team, closes, typed("reason"), current_actor())
    return _done(slug, f"{team.name} may submit until {clock.spell(closes)}.")


def _typed_instant() -> datetime:
    refusal = Denied(422, "bad_time", "Give a date and a time with its zone, such as 2027-02-16T12:00+00:00.")
    try:
        instant = datetime.fromisoformat(typed("closes") + typed("zone"))
    except ValueError:
        raise refusal from None
    if instant.tzinfo is None or not 1970 < instant.year < 9000:
        raise refusal
    return instant


@pages.post("/<slug>/rescore")
def rescore(slug: str) -> Response:
    rounds.rescore(db(), find_phase(db(), slug), current_actor())
    return _done(slug, "The entries are queued. The board switches when all are scored.")


@pages.post("/<slug>/reveal")
def reveal(slug: str) -> Response:
    require_certainty()
    finals.reveal(db(), find_phase(db(), slug), current_actor())
    return _done(slug, "The phase is revealed, and its final entries are frozen.")


@pages.post("/<slug>/release")
def release(slug: str) -> Response:
    require_certainty()
    phase = find_phase(db(), slug)
    with db().writing():
        releases.release(db(), phase, _final_entries(phase), current_actor())
    return _done(slug, "Each team can now see its final entry drawn over the labels.")
