import re

from flask import Blueprint, Response, request

from server import openapi
from server.accounts.access import current_viewer, signed_in_required
from server.competition.models import Phase
from server.competition.services import find_phase
from server.errors import Denied
from server.forms import asked_flag
from server.reports import services
from server.reports.document import Report
from server.reports.formats import FORMATS, file_name
from server.web import MAX_ID, db

api = Blueprint("reports_api", __name__, url_prefix="/api/v1")

_NUMBER = {"type": "integer", "minimum": 1, "maximum": MAX_ID}
WHICH = [
    openapi.Query(
        "number", _NUMBER, "An issued report. The default is the latest, or else a provisional one."
    ),
    openapi.Query("provisional", {"type": "boolean"}, "For organizers: the facts as they are now."),
    openapi.Query("team", _NUMBER, "For organizers: the page of the team with this `team_id`."),
]


def whole_number(text: str, name: str) -> int:
    if not (re.fullmatch("[0-9]{1,10}", text) and 1 <= int(text) <= MAX_ID):
        raise Denied(400, "bad_number", f"Give `{name}` as a whole number, from 1.")
    return int(text)


def _number_in(name: str) -> int | None:
    return whole_number(request.args[name], name) if name in request.args else None


def requested_report(phase: Phase) -> Report:
    return services.report_for(
        db(),
        phase,
        current_viewer(),
        number=_number_in("number"),
        provisional=asked_flag("provisional"),
        team_id=_number_in("team"),
    )


def _report_as(slug: str, suffix: str) -> Response:
    report, wanted = requested_report(find_phase(db(), slug)), FORMATS[suffix]
    db().release()
    response = Response(wanted.render(report), mimetype=wanted.media_type)
    response.headers.set("Content-Disposition", "attachment", filename=file_name(report, suffix))
    return response


@api.get("/phases/<slug>/report")
@openapi.operation({200: Report}, query=WHICH, token=True)
@signed_in_required
def get_report(slug: str) -> Response:
    """The qualification report: your team's page of it, once the phase is revealed.

    Organizers get the whole, at any time.
    """
    return _report_as(slug, "json")


@api.get("/phases/<slug>/report.pdf")
@openapi.operation({200: "application/pdf"}, query=WHICH, token=True)
@signed_in_required
def get_report_pdf(slug: str) -> Response:
    """The report for print."""
    return _report_as(slug, "pdf")


@api.get("/phases/<slug>/report.html")
@openapi.operation({200: "text/html"}, query=WHICH, token=True)
@signed_in_required
def get_report_html(slug: str) -> Response:
    """The report as one file that needs no server."""
    return _report_as(slug, "html")


@api.get("/phases/<slug>/report.csv")
@openapi.operation({200: "text/csv"}, query=WHICH, token=True)
@signed_in_required
def get_report_csv(slug: str) -> Response:
    """The report for a spreadsheet: a row per team."""
    return _report_as(slug, "csv")
