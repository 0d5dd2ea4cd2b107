"""Finding the competition and its phases."""

from sqlalchemy import select

from evaluator.text import did_you_mean, quoted
from server.competition.models import Competition, Phase, Split
from server.database import Db
from server.errors import NotFound


def current_competition(db: Db) -> Competition | None:
    """None until competition.toml has been applied."""
    return db.get(Competition, 1)


def all_phases(db: Db) -> list[Phase]:
    return list(db.scalars(select(Phase).order_by(Phase.position)))


def find_phase(db: Db, slug: str) -> Phase:
    phase = db.scalar(select(Phase).where(Phase.slug == slug)) if slug.isprintable() else None
    if phase is None:
        slugs = [phase.slug for phase in all_phases(db)]
        known = f"The phases are: {', '.join(slugs)}." if slugs else "No competition has been set up yet."
        raise NotFound(f"There is no phase {quoted(slug)}.{did_you_mean(slug, slugs)} {known}")
    return phase


def revealed_phase_on(db: Db, split: Split) -> Phase | None:
    """With one, private scores on the split are out."""
    return db.scalar(select(Phase).where(Phase.split_id == split.id, Phase.revealed_at.is_not(None)))
