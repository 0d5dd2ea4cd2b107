"""Letting a team see its own predictions drawn over the hidden labels."""

import numpy as np

from server import clock
from server.audit import services as audit
from server.competition import exposure, loaded
from server.competition.models import Phase
from server.competition.services import all_phases
from server.database import Db
from server.errors import Denied
from server.submissions.models import Submission


def obstacle_to_release(db: Db, phase: Phase) -> str | None:
    if phase.split.open_labels:
        return "The labels of this split are open, so teams see their predictions over them already."
    if not phase.revealed_at:
        return f"Phase {phase.slug} has not been revealed, and a release shows its hidden labels."
    images = _image_files(db, phase)
    for other in all_phases(db):
        if other.revealed_at or other.split.open_labels:
            continue
        if other.split is phase.split or images & _image_files(db, other):
            return f"Phase {other.slug} has the same split or {phase.track.unit}s, and has not been revealed."
    return None


def release(db: Db, phase: Phase, submissions: list[Submission], actor: str) -> None:
    with db.writing():
        if obstacle := obstacle_to_release(db, phase):
            raise Denied(409, "cannot_release", obstacle)
        if not submissions or not all(entry.status == "scored" and entry.team for entry in submissions):
            raise Denied(409, "cannot_release", "Only a team's scored submission can be released.")
        for entry in submissions:
            if not entry.released_at:
                entry.released_at = clock.now()
                audit.record(db, actor, "released", f"submission {entry.id}", team=entry.entrant)
        exposure.expose_files(db, _image_files(db, phase), f"phases.{phase.slug} has released them to teams")


def _image_files(db: Db, phase: Phase) -> set[str]:
    """By the hash of their content, which also finds them in a split of another name."""
    round_ = phase.rounds[-1]
    selected = loaded.load(db, round_.version).selected(round_.basis)
    hashes = round_.version.image_hashes
    return {found for row in np.flatnonzero(selected).tolist() if (found := hashes[row])}
