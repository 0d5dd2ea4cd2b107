import msgspec
from flask import Blueprint, Response, request

from server import openapi
from server.accounts.access import current_team, current_viewer, team_required
from server.competition.models import Phase
from server.competition.services import find_phase
from server.leaderboard import finals
from server.leaderboard.board import Board, View, board, choose_view
from server.leaderboard.export import board_csv
from server.submissions.services import find_submission
from server.web import RecordId, db, json_body, json_response

api = Blueprint("leaderboard_api", __name__, url_prefix="/api/v1")

VIEW = [
    openapi.Query("class", {"type": "string"}, "Sort by this class, and not by the mean."),
    openapi.Query("metric", {"type": "string"}, "Sort by this metric, and not by the phase's own."),
    openapi.Query("part", {"enum": ["public", "private"]}, "Private is the default once it is revealed."),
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
        fits_only=request.args.get("fits", "").lower() in ("1", "true"),
    )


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
