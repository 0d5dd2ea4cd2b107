"""The pages for getting in and out, and for looking after a team's members, links and tokens."""

from flask import Blueprint, flash, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug import Response

from server.accounts import links, logins, tokens, users
from server.accounts.access import (
    current_actor,
    current_person,
    current_team,
    current_viewer,
    password_required,
    signed_in_required,
    team_required,
)
from server.accounts.credentials import MIN_PASSWORD_LENGTH, hash_password
from server.accounts.models import Purpose, Team, User
from server.accounts.roster import roster
from server.errors import Denied
from server.forms import go_back, next_path, typed
from server.security import rate_limits, sessions
from server.web import db

pages = Blueprint("accounts", __name__)
pages.add_app_template_global(MIN_PASSWORD_LENGTH, "min_password_length")  # type: ignore[arg-type]


def _new_password() -> str:
    if typed("new_password") != typed("repeated"):
        raise Denied(422, "passwords_differ", "The two passwords differ. Type them again.")
    return typed("new_password")


def _enter(user: User | None, verified_hash: str | None) -> Response:
    sessions.sign_in(logins.start_with_password(db(), user, verified_hash))
    response = go_back()
    rate_limits.remember_browser(response, current_actor())
    return response


def _sign_in_page(problem: Denied | None = None) -> ResponseReturnValue:
    is_open = links.registration_is_open(db())
    page = render_template("accounts/sign_in.html", problem=problem, registration_is_open=is_open)
    return page, problem.status if problem else 200


@pages.route("/sign-in", methods=["GET", "POST"])
def sign_in() -> ResponseReturnValue:
    if request.method != "POST":
        return _sign_in_page()
    user = users.user_named(db(), typed("name"))
    try:
        return _enter(user, users.verified_hash(db(), user, typed("password")))
    except Denied as problem:
        return _sign_in_page(problem)


@pages.post("/sign-in/token")
def sign_in_with_token() -> ResponseReturnValue:
    try:
        sessions.sign_in(logins.start_with_token(db(), tokens.find_token(db(), typed("token").strip())))
    except Denied as problem:
        return _sign_in_page(problem)
    return go_back()


@pages.post("/sign-out")
def sign_out() -> Response:
    sessions.sign_out()
    return go_back()


@pages.route(f"{links.PATH}<secret>", methods=["GET", "POST"])
def welcome(secret: str) -> ResponseReturnValue:
    """Only the form uses the link up, since mail scanners and chat previews fetch every address."""
    link = links.find_link(db(), secret)
    about = {"purpose": link.purpose, "team": link.team, "user": link.user}
    if request.method != "POST":
        return render_template("accounts/welcome.html", **about)
    try:
        db().release()
        password_hash = hash_password(_new_password())
        return _enter(links.redeem(db(), secret, typed("name"), password_hash, typed("team")), password_hash)
    except Denied as problem:
        return render_template("accounts/welcome.html", problem=problem, **about), problem.status


@pages.route("/register", methods=["GET", "POST"])
def register() -> ResponseReturnValue:
    links.require_open_registration(db())
    if request.method != "POST":
        return render_template("accounts/welcome.html", purpose="team")
    try:
        db().release()
        password_hash = hash_password(_new_password())
        return _enter(links.register(db(), typed("name"), password_hash, typed("team")), password_hash)
    except Denied as problem:
        return render_template("accounts/welcome.html", problem=problem, purpose="team"), problem.status


@pages.route("/password", methods=["GET", "POST"])
@password_required
def change_password() -> ResponseReturnValue:
    if request.method != "POST":
        return render_template("accounts/password.html")
    user = current_person()
    try:
        response = _enter(user, users.change_password(db(), user, typed("password"), _new_password()))
    except Denied as problem:
        return render_template("accounts/password.html", problem=problem), problem.status
    flash("Your password is changed, and your other browsers are signed out.", "good")
    return response


@pages.get("/team")
@team_required
def team() -> str:
    return render_template("accounts/team.html", roster=roster(db(), current_team()))


@pages.post("/team/invitations")
@team_required
def invite_member() -> str:
    return show_invitation("member", current_team())


def show_invitation(purpose: Purpose, team: Team | None = None) -> str:
    return show_link(links.invite(db(), purpose, current_viewer(), team))


def show_link(path: str) -> str:
    """In the answer itself, so that the secret is never kept anywhere."""
    link = links.find_link(db(), path.removeprefix(links.PATH))
    address = request.root_url.removesuffix("/") + path
    return render_template(
        "accounts/link.html", link=link, address=address, about=links.describe(link), back=next_path()
    )


@pages.post("/links/<id:link_id>/withdraw")
@signed_in_required
def withdraw_link(link_id: int) -> Response:
    links.withdraw(db(), link_id, current_viewer())
    flash("The link no longer works.", "good")
    return go_back()


@pages.post("/tokens")
@password_required
def issue_token() -> str:
    return show_token(current_person())


def show_token(holder: Team | User) -> str:
    secret = tokens.issue_token(db(), holder, typed("token_name"), current_actor())
    return render_template("accounts/token.html", secret=secret, holder=holder, back=next_path())


@pages.post("/tokens/<id:token_id>/revoke")
@password_required
def revoke_token(token_id: int) -> Response:
    tokens.revoke_token(db(), token_id, current_viewer())
    flash("The token no longer works.", "good")
    return go_back()


@pages.post("/users/<id:user_id>/remove")
@password_required
def remove_user(user_id: int) -> Response:
    name = users.remove_user(db(), user_id, current_viewer())
    flash(
        f"{name} is removed, with their own tokens and links. Revoke any other token that they know.", "good"
    )
    return go_back()
