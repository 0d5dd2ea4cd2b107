from dataclasses import dataclass, replace
from typing import Self

from server.accounts.models import Team, Token, User


@dataclass(frozen=True)
class Viewer:
    """Whoever asks. The default is nobody."""

    name: str | None = None
    """As the audit log names them."""
    team: Team | None = None
    is_organizer: bool = False
    user: User | None = None
    """Only after a password. A token cannot make accounts or tokens that would outlive it."""

    @classmethod
    def of_user(cls, user: User) -> Self:
        return cls(user.name, user.team, user.is_organizer, user)

    @classmethod
    def of_token(cls, token: Token) -> Self:
        holder = token.user or token.team
        assert holder
        return cls(f"{holder.name} (token)", token.team, bool(token.user and token.user.is_organizer))

    def may_see(self, team_id: int | None) -> bool:
        return self.is_organizer or (self.team is not None and self.team.id == team_id)

    def as_team(self) -> Self:
        """For acts that only a team may do, and only to what is its own."""
        return replace(self, is_organizer=False)
