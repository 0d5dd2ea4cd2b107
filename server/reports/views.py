"""A report's page, and the organizers' pages for rulings and for issuing."""

from flask import Blueprint, flash, redirect, render_template, url_for
from werkzeug import Response

from server.accounts import teams
from server.accounts.access import current_actor, current_viewer, organizer_required, signed_in_required
from server.competition.services import find_phase
from server.errors import Denied
from server.forms import require_certainty, typed
from server.reports import layout, phrases, services
from server.reports import rulings as ruled
from server.reports.api import requested_report, whole_number
from server.web import db

pages = Blueprint("reports", __name__)


@pages.get("/phases/<slug>/report")
@signed_in_required
def show(slug: str) -> str:
    phase = find_phase(db(), slug)
    report = requested_report(phase)
    is_whole = not report.for_team
    can_issue = is_whole and report.number is None
    return render_template(
        "reports/report.html",
        phase=phase,
        report=report,
        is_organizer=current_viewer().is_organizer,
        sheet=layout.lay_out(report),
        latest=services.latest_number(db(), phase),
        changes=is_whole and services.changes_since(db(), phase, report),
        obstacle=can_issue and services.obstacle_to_issue(db(), phase),
        facts=can_issue and services.facts_of(report),
    )


@pages.post("/organizer/phases/<slug>/reports")
@organizer_required
def issue(slug: str) -> Response:
    require_certainty()
    report = services.issue(db(), find_phase(db(), slug), current_actor(), typed("facts") or None)
    flash(f"Report {report.number} is issued. Each team can now fetch its page of it.", "good")
    return redirect(url_for(".show", slug=slug), 303)


@pages.get("/organizer/phases/<slug>/rulings")
@organizer_required
def rulings(slug: str) -> str:
    phase = find_phase(db(), slug)
    made = ruled.rulings_of(db(), phase)
    return render_template(
        "reports/rulings.html",
        phase=phase,
        table=layout.rulings_table(made),
        in_force=[
            (one.id, f"{one.id}: {one.team}, {phrases.ruling(one).text}") for one in ruled.in_force(made)
        ],
        teams=[(team.name, team.name) for team in teams.all_teams(db())],
        takes_robot_times=ruled.takes_robot_times(phase),
    )


@pages.post("/organizer/phases/<slug>/rulings")
@organizer_required
def rule(slug: str) -> Response:
    phase, reason, actor = find_phase(db(), slug), typed("reason"), current_actor()
    match typed("kind"):
        case "waiver" | "exclusion" as kind:
            ruled.overrule(db(), phase, teams.find_team(db(), typed("team")), kind, reason, actor)
        case "robot_time":
            ruled.record_robot_time(db(), phase, _typed_id("submission"), _typed_ms(), reason, actor)
        case "withdrawal":
            ruled.withdraw(db(), phase, _typed_id("ruling"), reason, actor)
        case _:
            raise Denied(422, "bad_kind", "Choose a waiver, an exclusion, a time on a robot or a withdrawal.")
    issued = services.latest_number(db(), phase)
    note = f" Report {issued} stays as it is: issue a new one to make this count." if issued else ""
    flash(f"The ruling is recorded.{note}", "good")
    return redirect(url_for(".rulings", slug=slug), 303)


def _typed_id(field: str) -> int:
    return whole_number(typed(field).strip().removeprefix("#"), field)


def _typed_ms() -> float:
    try:
        return float(typed("robot_ms"))
    except ValueError:
        raise Denied(422, "bad_time", "Give the time per frame in ms, such as 14.5.") from None
