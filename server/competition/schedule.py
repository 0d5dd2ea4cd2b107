"""When a phase is open, and for whom. `opens` and `closes` are both inside it."""

from datetime import datetime
from typing import Literal

from server import clock
from server.accounts.models import Team
from server.audit import services as audit
from server.competition.models import Extension, Phase
from server.competition.services import revealed_phase_on
from server.database import Db
from server.errors import Denied
from server.reasons import require_reason

State = Literal["upcoming", "open", "closed", "revealed"]


def deadline(phase: Phase, team: Team | None) -> datetime | None:
    if phase.rules.closes is None:
        return None
    own = [extension.closes for extension in phase.extensions if team and extension.team_id == team.id]
    return max([phase.rules.closes, *own])


def last_deadline(phase: Phase) -> datetime | None:
    """When it has closed for every team."""
    return phase.rules.closes and max([phase.rules.closes, *(late.closes for late in phase.extensions)])


def state(phase: Phase, team: Team | None = None, at: datetime | None = None) -> State:
    at = at or clock.now()
    closes = deadline(phase, team)
    if phase.revealed_at:
        return "revealed"
    if phase.rules.opens and at < phase.rules.opens:
        return "upcoming"
    return "closed" if closes and at > closes else "open"


def require_opened(phase: Phase, at: datetime | None = None) -> None:
    if phase.rules.opens and (at or clock.now()) < phase.rules.opens:
        raise Denied(403, "phase_not_open", f"Phase {phase.slug} opens at {clock.spell(phase.rules.opens)}.")


def require_open(phase: Phase, team: Team, at: datetime) -> None:
    require_opened(phase, at)
    closes = deadline(phase, team)
    if closes and state(phase, team, at) != "open":
        raise Denied(403, "phase_closed", f"Phase {phase.slug} closed at {clock.spell(closes)}.")


def extend(db: Db, phase: Phase, team: Team, closes: datetime, reason: str, actor: str) -> None:
    reason = require_reason(reason)
    with db.writing():
        if revealed_phase_on(db, phase.split):
            raise Denied(409, "revealed", "Private scores on this split are out, so no extension can follow.")
        if phase.rules.closes is None:
            raise Denied(409, "no_deadline", f"Phase {phase.slug} has no deadline to extend.")
        if closes <= phase.rules.closes:
            raise Denied(422, "too_early", f"An extension must end after {clock.spell(phase.rules.closes)}.")
        db.merge(Extension(phase_id=phase.id, team_id=team.id, closes=closes, reason=reason))
        phase.touch()
        details = {"team": team.name, "closes": closes.isoformat(), "reason": reason}
        audit.record(db, actor, "extended the deadline", phase.slug, **details)
