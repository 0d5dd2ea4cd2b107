from collections.abc import Callable
from functools import partial
from typing import Any

from flask import Blueprint, get_template_attribute, render_template, request, url_for

from evaluator.budget.flop_count import format_flops
from server.accounts.access import current_viewer
from server.accounts.models import Team
from server.competition.models import Phase
from server.competition.services import find_phase
from server.leaderboard import comparison, entries
from server.leaderboard.api import requested_entry, requested_view
from server.leaderboard.board import View, board, choose_view
from server.leaderboard.drawing import Drawn, best_scores, cost_chart, ranking_axis, unranked_rows
from server.submissions.models import Submission
from server.submissions.services import visible_parts
from server.web import db
from templates import charts, wording

pages = Blueprint("leaderboard", __name__)


@pages.get("/phases/<slug>/leaderboard", endpoint="board")
def show_board(slug: str) -> str:
    phase = find_phase(db(), slug)
    view = requested_view(phase)
    view_url = partial(_view_url, phase, view)
    key = ("drawn board", phase.cache_key, view, request.script_root)
    return render_template(
        "leaderboard/board.html",
        phase=phase,
        view=view,
        view_url=view_url,
        parts=visible_parts(phase, current_viewer()),
        drawn=db().site.cache.get(key, phase.revision, lambda: _draw(phase, view, view_url)),
    )


def _view_url(phase: Phase, view: View, endpoint: str = "leaderboard.board", **changes: Any) -> str:
    """The address of a view with some changes. It names only what differs from the board's default."""
    others = {key: changes.pop(key) for key in list(changes) if key not in View._fields}
    changed, default = view._replace(**changes), choose_view(phase, current_viewer())
    query = zip(("part", "metric", "class", "fits"), changed, default, strict=True)
    named: dict[str, Any] = {
        name: 1 if value is True else value for name, value, usual in query if value != usual
    }
    return url_for(endpoint, slug=phase.slug, **named, **others)


def _draw(phase: Phase, view: View, view_url: Callable[..., str]) -> Drawn:
    """All of the page that grows with the number of teams. It is the same for every viewer."""
    shown = board(db(), phase, view)
    unranked = unranked_rows(shown, phase.shown_round)
    budgets = [row.budget for row in (*shown.rows, *unranked) if row.budget]
    profile, has_robot_times = phase.profile, any(budget.robot_ms for budget in budgets)
    table = {
        "phase": phase,
        "board": shown,
        "view_url": view_url,
        "unranked": unranked,
        "best": best_scores(shown),
        "axis": ranking_axis(shown, unranked),
        "has_costs": phase.rules.models_only or any(budget.p95_ms is not None for budget in budgets),
    }
    macro = partial(get_template_attribute, "leaderboard/table.html")
    by_flops = cost_chart(
        shown, lambda budget: budget.flops, format_flops, profile.flops if profile else None
    )
    by_time = cost_chart(
        shown,
        lambda budget: budget.robot_ms if has_robot_times else budget.p95_ms,
        wording.milliseconds,
        profile.ms if profile and has_robot_times else None,
    )
    return Drawn(
        head=macro("head")(table),
        teams=[(row.team, macro("cells")(table, row)) for row in shown.rows],
        unranked=macro("unranked")(table),
        notes=[(row.team, row.note) for row in unranked if row.note],
        charts=macro("cost_charts")(table, by_flops, by_time, has_robot_times),
        has_costs=bool(table["has_costs"]),
    )


@pages.get("/phases/<slug>/compare")
def compare(slug: str) -> str:
    phase, viewer = find_phase(db(), slug), current_viewer()
    view = requested_view(phase)
    shown = board(db(), phase, view)
    ranked = {row.submission: row.team for row in (*shown.rows, *shown.references) if row.submission}
    own = _entries_of(phase, viewer.team)
    # By default the viewer's own entry takes on the leader.
    favourites = [*(number for number in ranked if number in own), *ranked, *own]
    a = requested_entry("a") or next(iter(favourites), None)
    b = requested_entry("b") or next((number for number in favourites if number != a), None)
    if a is None or b is None:
        return render_template("leaderboard/compare.html", phase=phase, view=view, compared=None)
    compared = comparison.compare(db(), phase, view.part, viewer, a, b)
    options = ranked | own | {a: compared.a.team, b: compared.b.team}
    for number in (a, b) if viewer.is_organizer else ():
        options |= _entries_of(phase, db().get_one(Submission, number).team)
    parts = visible_parts(phase, viewer)
    differences = [compared.of(view.metric, name) for name in (None, *shown.classes)]
    return render_template(
        "leaderboard/compare.html",
        phase=phase,
        view=view,
        view_url=partial(_view_url, phase, view, "leaderboard.compare", a=a, b=b),
        parts=parts,
        shared_parts=[
            part for part in parts if all(comparison.find_entry(db(), phase, part, viewer, n) for n in (a, b))
        ],
        floor=(shown.floor or {}).get(view.metric),
        options=[(number, f"{name}, submission {number}") for number, name in options.items()],
        compared=compared,
        axis=charts.difference_axis(end for d in differences for end in (d.value, *(d.interval or ()))),
    )


def _entries_of(phase: Phase, team: Team | None) -> dict[int, str]:
    """The team's name by each of its scored submissions, the newest first."""
    if team is None:
        return {}
    scored = (entry.submission_id for entry in entries.candidates(db(), phase, team.id))
    return dict.fromkeys(sorted(scored, reverse=True), team.name)
