"""Pages about the API: lines to paste, and the reference."""

from flask import Blueprint, current_app, render_template

from server import openapi
from server.accounts.access import current_viewer
from server.competition.services import all_phases
from server.leaderboard.finals import final_entry_of
from server.web import db

pages = Blueprint("guides", __name__, url_prefix="/docs")


@pages.get("/curl")
def curl_lines() -> str:
    team = current_viewer().team
    standing = {phase: team and final_entry_of(db(), phase, team)[0] for phase in all_phases(db())}
    return render_template("guides/curl_lines.html", standing=standing, team=team)


@pages.get("/api")
def api_reference() -> str:
    return render_template("guides/api_reference.html", document=openapi.document(current_app))
