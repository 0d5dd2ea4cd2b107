"""Freeing the disk of model files that can no longer matter. Their scores, answers and logs stay."""

from collections import defaultdict
from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import select

from server import clock
from server.audit import services as audit
from server.database import Db
from server.leaderboard.models import FinalEntry
from server.submissions.models import OUR_FAULT, Submission


class Prunable(NamedTuple):
    """A stored file, with every submission that has it."""

    hash: str
    size: int
    submissions: list[Submission]


def kept_models(db: Db) -> list[Submission]:
    models = select(Submission).where(Submission.kind != "predictions", Submission.pruned_at.is_(None))
    return list(db.scalars(models.order_by(Submission.id)))


def prunable(db: Db, days: int) -> list[Prunable]:
    """Files that nobody has sent in so many days, and that no submission still needs."""
    since = clock.now() - timedelta(days=days)
    finals = set(db.scalars(select(FinalEntry.submission_id)))
    sharing = defaultdict(list)
    for submission in kept_models(db):
        sharing[submission.file_hash].append(submission)
    return [
        Prunable(file_hash, group[0].file_size, group)
        for file_hash, group in sharing.items()
        if not any(entry.id in finals or entry.received_at > since or _may_matter(entry) for entry in group)
    ]


def _may_matter(submission: Submission) -> bool:
    """Until the reveal, a choice, a re-score, a ruling or a retry can make almost any entry final."""
    if not submission.has_ended or submission.team_id is None:
        return True
    could_stand = submission.status == "scored" or submission.error_code == OUR_FAULT
    return could_stand and not submission.phase.revealed_at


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
