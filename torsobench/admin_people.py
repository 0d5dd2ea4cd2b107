"""The `admin` commands for teams and people."""

import json

import click

from torsobench.admin_site import warn_without_competition
from torsobench.options import json_option


def _show(answer: dict[str, str], as_json: bool) -> None:
    lines = (f"{key.capitalize()}: {value}" for key, value in answer.items())
    click.echo(json.dumps(answer) if as_json else "\n".join(lines))


@click.command()
@click.argument("name")
@json_option()
def add_team(name: str, as_json: bool) -> None:
    """Add a team. Print its API token, and a link that invites its first member."""
    from server.accounts import links, teams, tokens
    from server.audit.services import COMMAND_LINE
    from server.site import Site

    with Site.open().db() as db, db.writing():
        team = teams.add_team(db, name, COMMAND_LINE)
        token = tokens.issue_token(db, team, "first token", COMMAND_LINE)
        path = links.invite(db, "member", links.COMMAND_LINE_VIEWER, team)
        answer = {"team": team.name, "token": token, "invitation": db.site.settings.address + path}
        warn_without_competition(db)
    _show(answer, as_json)


@click.command(short_help="Invite an organizer.")
@json_option()
def add_organizer(as_json: bool) -> None:
    """Print a link at which a new organizer chooses a user name and a password."""
    from server.accounts import links
    from server.site import Site

    with Site.open().db() as db:
        path = links.invite(db, "organizer", links.COMMAND_LINE_VIEWER)
        warn_without_competition(db)
        _show({"invitation": db.site.settings.address + path}, as_json)


@click.command(short_help="Print a link that sets a new password.")
@click.argument("user")
@json_option()
def reset_password(user: str, as_json: bool) -> None:
    """Print a link at which a member or an organizer sets a new password."""
    from server.accounts import links, users
    from server.site import Site

    with Site.open().db() as db:
        path = links.offer_reset(db, users.require_user_named(db, user), links.COMMAND_LINE_VIEWER)
        _show({"link": db.site.settings.address + path}, as_json)


COMMANDS = (add_team, add_organizer, reset_password)
