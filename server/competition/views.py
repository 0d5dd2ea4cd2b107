from flask import Blueprint, render_template

from evaluator.budget.profiles import BUILT_IN_PROFILES
from server.accounts.access import current_viewer
from server.competition import loaded
from server.competition.api import PhaseOut
from server.competition.services import all_phases, current_competition, find_phase
from server.leaderboard.board import board, choose_view
from server.submissions import intake, quota
from server.web import db

pages = Blueprint("competition", __name__)
pages.add_app_template_global(PhaseOut.of, "terms_of")


@pages.get("/")
def home() -> str:
    competition = current_competition(db())
    if competition is None:
        return render_template("competition/unset.html")
    boards = [(phase, board(db(), phase, choose_view(phase, current_viewer()))) for phase in all_phases(db())]
    return render_template("competition/home.html", competition=competition.rules, boards=boards)


@pages.get("/phases/<slug>", endpoint="phase")
def show_phase(slug: str) -> str:
    phase, team = find_phase(db(), slug), current_viewer().team
    shown = phase.shown_round
    version = loaded.load(db(), shown.version)
    return render_template(
        "competition/phase.html",
        phase=phase,
        quota=team and quota.quota_of(db(), phase, team),
        image_count=int(version.selected(shown.basis).sum()),
        has_image_files=None not in version.image_files,
        classes=[known for known in version.split.classes if known.name in shown.basis.classes],
        max_bytes=intake.MAX_BYTES,
        built_in_profiles=BUILT_IN_PROFILES,
    )
