from flask import Blueprint, flash, redirect, render_template, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import func, select

from server.accounts import links, teams, users
from server.accounts.access import current_actor, current_viewer, password_required
from server.accounts.models import Membership, Team
from server.accounts.roster import roster
from server.accounts.views import show_invitation, show_link, show_token
from server.forms import require_certainty, typed
from server.organizer import team_changes
from server.submissions.models import Submission
from server.web import db

pages = Blueprint("people", __name__)


@pages.get("/people")
def index() -> str:
    members = select(func.count()).where(Membership.team_id == Team.id).scalar_subquery()
    sent = select(func.count()).where(Submission.team_id == Team.id).scalar_subquery()
    latest = select(func.max(Submission.received_at)).where(Submission.team_id == Team.id).scalar_subquery()
    return render_template(
        "organizer/people.html",
        teams=db().execute(select(Team, members, sent, latest).order_by(Team.name_key)).all(),
        roster=roster(db(), None),
        registration_is_open=links.registration_is_open(db()),
    )


@pages.get("/teams/<id:team_id>")
def team(team_id: int) -> str:
    found = teams.get_team(db(), team_id)
    return render_template(
        "organizer/team.html",
        roster=roster(db(), found),
        obstacle_to_removal=team_changes.obstacle_to_removal(db(), found),
    )


@pages.post("/teams")
@password_required
def add_team() -> str:
    return show_invitation("member", teams.add_team(db(), typed("team"), current_actor()))


@pages.post("/teams/<id:team_id>/name")
@password_required
def rename_team(team_id: int) -> ResponseReturnValue:
    team_changes.rename(db(), team_id, typed("team"), current_actor())
    flash("The team has its new name.", "good")
    return redirect(url_for(".team", team_id=team_id), 303)


@pages.post("/teams/<id:team_id>/remove")
@password_required
def remove_team(team_id: int) -> ResponseReturnValue:
    require_certainty()
    team_changes.remove(db(), team_id, current_viewer())
    flash("The team is removed.", "good")
    return redirect(url_for(".index"), 303)


@pages.post("/teams/<id:team_id>/invitations")
@password_required
def invite_member(team_id: int) -> str:
    return show_invitation("member", teams.get_team(db(), team_id))


@pages.post("/teams/<id:team_id>/tokens")
@password_required
def issue_token(team_id: int) -> str:
    return show_token(teams.get_team(db(), team_id))


@pages.post("/invitations/team")
@password_required
def invite_team() -> str:
    return show_invitation("team")


@pages.post("/invitations/organizer")
@password_required
def invite_organizer() -> str:
    return show_invitation("organizer")


@pages.post("/users/<id:user_id>/reset")
@password_required
def offer_reset(user_id: int) -> str:
    return show_link(
        links.offer_reset(db(), users.find_user(db(), user_id, current_viewer()), current_viewer())
    )
