"""Reference rows: entered like any submission, but marked, unranked, and free of quota and schedule."""

import shutil
from pathlib import Path

from server import clock
from server.audit import services as audit
from server.competition.services import find_phase
from server.database import Db
from server.submissions import intake
from server.submissions.models import Submission


def enter_reference(db: Db, phase_slug: str, path: Path, name: str, note: str) -> Submission:
    """A later entry under the same name takes the row."""
    with db.site.files.incoming() as incoming, path.open("rb") as source:
        shutil.copyfileobj(source, incoming)
        upload = intake.Received(incoming, path.name, None, clock.now())
        db.site.files.keep(incoming, upload.stored)
        with db.writing():
            phase = find_phase(db, phase_slug)
            audit.record(db, audit.COMMAND_LINE, "entered a reference", phase.slug, name=name)
            return intake.create(
                db, upload, upload.kind, phase=phase, reference_name=name, reference_note=note
            )
