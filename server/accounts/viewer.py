from dataclasses import dataclass, replace
from typing import Self

from server.accounts.models import Team


@dataclass(frozen=True)
class Viewer:
    """Whoever asks. The default is nobody."""

    name: str | None = None
    """As the audit log names them."""
    team: Team | None = None
    is_organizer: bool = False

    def may_see(self, team_id: int | None) -> bool:
        return self.is_organizer or (self.team is not None and self.team.id == team_id)

    def as_team(self) -> Self:
        """For acts that only a team may do, and only to what is its own."""
        return replace(self, is_organizer=False)
