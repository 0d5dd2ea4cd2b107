"""How many submissions a team has left."""

import math
from datetime import datetime, timedelta

import msgspec
from sqlalchemy import select

from server import clock
from server.accounts.models import Team
from server.competition.models import Phase
from server.database import Db
from server.errors import Denied
from server.submissions.models import Submission

DAY = timedelta(hours=24)


class Quota(msgspec.Struct, frozen=True):
    """None where the phase sets no such limit."""

    daily_limit: int | None
    daily_left: int | None
    total_limit: int | None
    total_left: int | None
    next_slot: datetime | None
    """When the daily limit lets another one in, while it is used up."""


def quota_of(db: Db, phase: Phase, team: Team, at: datetime | None = None) -> Quota:
    daily, total = phase.rules.daily_limit, phase.rules.total_limit
    if not daily and not total:
        return Quota(None, None, None, None, None)
    charged = db.scalars(
        select(Submission.received_at)
        .where(Submission.phase_id == phase.id, Submission.team_id == team.id, Submission.is_charged)
        .order_by(Submission.received_at)
    ).all()
    day_began = (at or clock.now()) - DAY
    recent = [instant for instant in charged if instant > day_began]
    total_left = max(total - len(charged), 0) if total else None
    return Quota(
        daily_limit=daily,
        daily_left=max(daily - len(recent), 0) if daily else None,
        total_limit=total,
        total_left=total_left,
        next_slot=recent[-daily] + DAY if daily and len(recent) >= daily and total_left != 0 else None,
    )


def require_free_slot(db: Db, phase: Phase, team: Team, at: datetime) -> None:
    quota = quota_of(db, phase, team, at)
    if quota.total_left == 0:
        message = f"Your team has used all {quota.total_limit} submissions of phase {phase.slug}."
        raise Denied(429, "quota_used", message)
    if quota.next_slot:
        # Rounded up, so that an upload at the time that is named gets in.
        free_at = (quota.next_slot + timedelta(microseconds=999_999)).replace(microsecond=0)
        raise Denied(
            429,
            "quota_used",
            f"Your team has used its {quota.daily_limit} submissions per 24 hours in phase {phase.slug}. "
            f"The next slot is free at {clock.spell(free_at)}.",
            retry_after=math.ceil((quota.next_slot - at).total_seconds()),
        )
