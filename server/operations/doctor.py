"""Looks an installation over, and says what to mend."""

import stat
from collections.abc import Iterator
from datetime import timedelta
from typing import Literal, NamedTuple

from sqlalchemy import func, select, text
from sqlalchemy.exc import SQLAlchemyError

from evaluator.errors import Refused
from server import clock
from server.competition.models import Phase
from server.competition.services import all_phases
from server.database import Db, describe_failure
from server.files import describe
from server.jobs import health
from server.jobs.models import PREDICTIONS_QUEUE, Worker, models_queue
from server.settings import Settings
from server.site import Site
from server.submissions.intake import largest_upload
from server.submissions.models import OUR_FAULT, Run, Submission

LOW_DISK_BYTES = 2 << 30
LONG_WAIT = timedelta(minutes=10)
FROM_BACKUP = "Check TORSOBENCH_DATA, or take the folder files/ from a backup."

Verdict = tuple[Literal["ok", "warning", "problem"], str]


class Finding(NamedTuple):
    check: str
    state: str
    message: str


def examine(settings: Settings) -> Iterator[Finding]:
    if not settings.data_folder.is_dir():
        yield Finding("disk", "problem", f"There is no folder {settings.data_folder}. Check TORSOBENCH_DATA.")
        return
    try:
        site = Site.open(settings)
    except Refused as refusal:
        yield Finding("database", "problem", str(refusal))
        return
    checks = {"database": _database, "queue": _queue, "disk": _disk, "splits": _splits, "sandbox": _sandbox}
    for name, check in checks.items():
        try:
            with site.db() as db:
                yield from (Finding(name, *verdict) for verdict in check(db))
        except (SQLAlchemyError, OSError) as error:
            yield Finding(name, "problem", f"The check failed: {describe_failure(error)}.")
    site.close()


def _database(db: Db) -> Iterator[Verdict]:
    is_sqlite = db.site.engine.dialect.name == "sqlite"
    if is_sqlite and (damage := db.scalar(text("PRAGMA quick_check(1)"))) != "ok":
        yield "problem", f"The SQLite file is damaged. Restore a backup. ({damage})"
        return
    count = db.scalar(select(func.count(Submission.id)))
    yield "ok", f"{'SQLite' if is_sqlite else 'PostgreSQL'} answers. Submissions: {count:,}."
    if failed := db.scalar(select(func.count()).where(Submission.error_code == OUR_FAULT)):
        yield (
            "warning",
            f"Submissions that failed by the server's fault: {failed:,}. Their jobs' logs say why.",
        )


def _queue(db: Db) -> Iterator[Verdict]:
    if redis := db.site.doorbell.redis:
        trouble = redis.trouble()
        yield (
            ("problem", f"Redis does not answer. Check REDIS_URL. ({trouble})")
            if trouble
            else ("ok", "Redis answers.")
        )
    if reason := health.why_unserved(db, PREDICTIONS_QUEUE):
        yield "problem", reason if redis else "No worker is running. `torsobench serve` starts one."
    else:
        yield "ok", f"Workers running: {len(health.live_workers(db))}."
    for queue in health.queue_states(db):
        if queue.oldest_queued_at and clock.now() - queue.oldest_queued_at > LONG_WAIT:
            since = clock.spell(queue.oldest_queued_at)
            mend = queue.why_unserved or "Add a worker."
            yield (
                "warning",
                f"Jobs in the queue {queue.name}: {queue.queued:,}, the first since {since}. {mend}",
            )


def _disk(db: Db) -> Iterator[Verdict]:
    files, folder = db.site.files, db.site.settings.data_folder
    with files.incoming() as probe:
        probe.write(b"?")
    room = files.room_for_uploads()
    wanted = max([LOW_DISK_BYTES, *map(largest_upload, all_phases(db))])
    message = f"{folder} has room for {max(room, 0) / 1e9:,.1f} GB of uploads."
    yield (
        ("ok", message) if room > wanted else ("warning" if room > 0 else "problem", f"{message} Make more.")
    )
    if folder.stat().st_mode & stat.S_IRWXO:
        yield "warning", f"Other users of this machine can get at the hidden labels. Run: chmod o= {folder}"
    needed = {
        *db.scalars(select(Submission.file_hash).where(Submission.pruned_at.is_(None))),
        *db.scalars(select(Run.predictions_hash)),
    }
    if lost := sum(not files.path(content_hash).is_file() for content_hash in filter(None, needed)):
        yield "problem", f"Files of submissions that are missing: {lost:,}. {FROM_BACKUP}"


def _splits(db: Db) -> Iterator[Verdict]:
    phases = all_phases(db)
    if not phases:
        yield "warning", "No competition is set up. Run `torsobench admin apply competition.toml`."
    for phase in phases:
        yield _split_of(db, phase)


def _split_of(db: Db, phase: Phase) -> Verdict:
    files, version = db.site.files, phase.rounds[-1].version
    title = f"Split {phase.split.name} of phase {phase.slug}"
    labels = files.path(version.labels_hash)
    if not labels.is_file() or describe(labels).hash != version.labels_hash:
        return "problem", f"{title}: its labels, {labels}, are missing or damaged. {FROM_BACKUP}"
    if lost := sum(not files.path(image).is_file() for image in filter(None, version.image_hashes)):
        return "problem", f"{title}: {lost:,} of its {phase.track.unit}s are missing. {FROM_BACKUP}"
    return "ok", f"{title} is whole."


def _sandbox(db: Db) -> Iterator[Verdict]:
    """Workers check their own, which may be on other machines. Without any, this machine's is checked."""
    phases = [phase for phase in all_phases(db) if phase.rules.takes_models]
    if not phases:
        yield "ok", "No phase takes models, so none is needed."
    elif not health.live_workers(db):
        from server.runs.running import why_no_models

        reason = why_no_models()
        yield ("problem", reason) if reason else ("ok", "This machine can run models.")
    else:
        for phase in phases:
            reason = health.why_unserved(db, models_queue(phase.rules.profile))
            if reason is None:
                yield "ok", f"A worker can run the models of phase {phase.slug}."
            else:
                is_early = Worker.PROBING in reason or Worker.NO_NEED in reason
                yield "warning" if is_early else "problem", f"Models of phase {phase.slug} wait. {reason}"
