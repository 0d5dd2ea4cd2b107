"""The `admin` commands for teams and people."""

import json

import click


@click.command()
@click.argument("name")
@click.option("--json", "as_json", is_flag=True, help="Print JSON alone.")
def add_team(name: str, as_json: bool) -> None:
    """Add a team, and print its API token."""
    from server.accounts import teams, tokens
    from server.audit.services import COMMAND_LINE
    from server.site import Site

    with Site.open().db() as db, db.writing():
        team = teams.add_team(db, name, COMMAND_LINE)
        answer = {"team": team.name, "token": tokens.issue_token(db, team, "first token")}
    click.echo(json.dumps(answer) if as_json else f"Team: {answer['team']}\nToken: {answer['token']}")


COMMANDS = (add_team,)
