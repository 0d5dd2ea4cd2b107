import msgspec
from flask import Blueprint, Response, request

from server import openapi
from server.accounts.access import current_team, current_viewer, team_required
from server.competition.models import Phase
from server.competition.services import find_phase
from server.errors import Denied
from server.forms import asked_flag
from server.leaderboard import comparison, finals
from server.leaderboard.board import Board, View, board, choose_view
from server.leaderboard.export import board_csv
from server.submissions.services import find_submission
from server.web import MAX_ID, RecordId, db, json_body, json_response

api = Blueprint("leaderboard_api", __name__, url_prefix="/api/v1")

PART = openapi.Query("part", {"enum": ["public", "private"]}, "Private is the default once it is revealed.")
ENTRIES = [
    openapi.Query(
        name, {"type": "integer", "minimum": 1, "maximum": MAX_ID}, f"The id of the {which} submission."
    )
    for name, which in (("a", "first"), ("b", "second"))
]
VIEW = [
    openapi.Query("class", {"type": "string"}, "Sort by this class, and not by the mean."),
    openapi.Query("metric", {"type": "string"}, "Sort by this metric, and not by the phase's own."),
    PART,
    openapi.Query("fits", {"type": "boolean"}, "Only entries that fit the robot."),
]


class FinalChoice(msgspec.Struct, forbid_unknown_fields=True):
    submission: RecordId | None


class FinalOut(msgspec.Struct):
    submission: int | None
    chosen: bool


def requested_view(phase: Phase) -> View:
    return choose_view(
        phase,
        current_viewer(),
        part=request.args.get("part"),
        metric=request.args.get("metric"),
        class_name=request.args.get("class"),
        fits_only=asked_flag("fits"),
    )


def requested_entry(parameter: str) -> int | None:
    if parameter not in request.args:
        return None
    number = request.args.get(parameter, 0, type=int)
    if not 1 <= number <= MAX_ID:
        raise Denied(400, "bad_entry", f"`{parameter}` is the id of a submission, as in ?a=12&b=7.")
    return number


@api.get("/phases/<slug>/leaderboard")
@openapi.operation({200: Board}, query=VIEW)
def get_leaderboard(slug: str) -> Response:
    """The leaderboard: a row per team."""
    phase = find_phase(db(), slug)
    return json_response(board(db(), phase, requested_view(phase)))


@api.get("/phases/<slug>/leaderboard.csv")
@openapi.operation({200: "text/csv"}, query=VIEW)
def get_leaderboard_csv(slug: str) -> Response:
    """The leaderboard for a spreadsheet, with every metric and its interval."""
    phase = find_phase(db(), slug)
    shown = board(db(), phase, requested_view(phase))
    response = Response(board_csv(shown, [metric.key for metric in phase.track.metrics]), mimetype="text/csv")
    response.headers.set("Content-Disposition", "attachment", filename=f"{slug}-{shown.part}.csv")
    return response


@api.get("/phases/<slug>/comparison")
@openapi.operation({200: comparison.Comparison}, query=[*ENTRIES, PART])
def get_comparison(slug: str) -> Response:
    """Compare two entries class by class, with paired intervals.

    Each is a row of the board or, with a token, any scored submission of your team.
    """
    phase, a, b = find_phase(db(), slug), requested_entry("a"), requested_entry("b")
    if a is None or b is None:
        raise Denied(400, "bad_entry", "Name two submissions, as in ?a=12&b=7.")
    return json_response(comparison.compare(db(), phase, requested_view(phase).part, current_viewer(), a, b))


@api.get("/phases/<slug>/final")
@openapi.operation({200: FinalOut}, token=True)
@team_required
def get_final_entry(slug: str) -> Response:
    """The entry that stands for your team."""
    return json_response(FinalOut(*finals.final_entry_of(db(), find_phase(db(), slug), current_team())))


@api.put("/phases/<slug>/final")
@openapi.operation({200: FinalOut}, body=FinalChoice, token=True)
@team_required
def choose_final_entry(slug: str) -> Response:
    """Choose your final entry, until the close. null goes back to your best public one."""
    chosen, phase = json_body(FinalChoice).submission, find_phase(db(), slug)
    submission = find_submission(db(), chosen, current_viewer().as_team()) if chosen else None
    finals.choose(db(), phase, current_team(), submission)
    return json_response(FinalOut(*finals.final_entry_of(db(), phase, current_team())))
