"""Everybody and everything that can act for a team, or as an organizer."""

from typing import NamedTuple

from server.accounts import links, tokens, users
from server.accounts.models import Link, Team, Token, User
from server.database import Db


class Roster(NamedTuple):
    team: Team | None
    members: list[User]
    links: list[tuple[Link, str]]
    tokens: list[Token]


def roster(db: Db, team: Team | None) -> Roster:
    """No team means the organizers."""
    described = [(link, links.describe(link)) for link in links.open_links(db, team)]
    return Roster(team, users.members_of(db, team), described, tokens.tokens_of(db, team))
