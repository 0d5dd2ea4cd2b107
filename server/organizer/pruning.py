"""Freeing the disk of model files that can no longer matter. Their scores, answers and logs stay."""

from collections import defaultdict
from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import ColumnElement, and_, or_, select

from server import clock
from server.audit import services as audit
from server.competition.models import Phase
from server.database import Db
from server.jobs.models import UNFINISHED
from server.leaderboard.models import FinalEntry
from server.submissions.models import OUR_FAULT, Submission


class Prunable(NamedTuple):
    """A stored file, with every submission that has it."""

    hash: str
    size: int
    submissions: list[Submission]


_IS_KEPT_MODEL = and_(Submission.kind != "predictions", Submission.pruned_at.is_(None))


def model_sizes(db: Db) -> list[int]:
    """Of each stored file."""
    files = select(Submission.file_size, Submission.file_hash).where(_IS_KEPT_MODEL).distinct()
    return list(db.scalars(files))


def prunable(db: Db, days: int) -> list[Prunable]:
    """Files that nobody has sent in so many days, and that no submission still needs."""
    is_recent = Submission.received_at > clock.now() - timedelta(days=days)
    needed = select(Submission.file_hash).where(_IS_KEPT_MODEL, is_recent | _may_matter()).correlate(None)
    others = select(Submission).where(_IS_KEPT_MODEL, Submission.file_hash.not_in(needed))
    sharing = defaultdict(list)
    for submission in db.scalars(others.order_by(Submission.id)):
        sharing[submission.file_hash].append(submission)
    return [Prunable(file_hash, group[0].file_size, group) for file_hash, group in sharing.items()]


def _may_matter() -> ColumnElement[bool]:
    """Until the reveal, a choice, a re-score, a ruling or a retry can make almost any entry final."""
    could_stand = (Submission.status == "scored") | (Submission.error_code == OUR_FAULT)
    return or_(
        Submission.id.in_(select(FinalEntry.submission_id)),
        Submission.status.in_(UNFINISHED),
        Submission.team_id.is_(None),
        could_stand & Submission.phase_id.in_(select(Phase.id).where(Phase.revealed_at.is_(None))),
    )


def prune(db: Db, days: int, actor: str) -> list[Prunable]:
    """The records change first, so that a crash leaves a file too many and never one too few."""
    with db.writing():
        files = prunable(db, days)
        submissions = [submission for file in files for submission in file.submissions]
        for submission in submissions:
            submission.pruned_at = clock.now()
        if files:
            ids, freed = sorted(entry.id for entry in submissions), sum(file.size for file in files)
            audit.record(db, actor, "pruned", "model files", submissions=ids, bytes=freed)
    for file_hash in set(db.scalars(select(Submission.file_hash).where(Submission.pruned_at.is_not(None)))):
        _delete_unless_needed(db, file_hash)
    return files


def _delete_unless_needed(db: Db, file_hash: str) -> None:
    """Under the writer's lock, where `intake.create` also makes sure of its file."""
    path = db.site.files.path(file_hash)
    try:
        # While it is open, unlinking is quick: the disk frees the blocks after the lock is given back.
        held = path.open("rb")
    except FileNotFoundError:
        return
    needing = select(Submission.id).where(Submission.file_hash == file_hash, Submission.pruned_at.is_(None))
    with held, db.writing():
        if db.scalar(needing.limit(1)) is None:
            path.unlink(missing_ok=True)
