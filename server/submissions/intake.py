"""Accepting an upload. Once `accept` returns, the file and its row are on disk for good."""

import re
import zipfile
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import IO

from sqlalchemy import or_, select

from evaluator.byte_sizes import MEGABYTE
from evaluator.checkpoints import HOW_TO_EXPORT
from evaluator.predictions.limits import MAX_UNPACKED_BYTES
from evaluator.sandbox.failures import TIME_LIMITS
from evaluator.sandbox.kinds import KIND_NAMES, Kind, kind_of, name_kinds
from evaluator.sandbox.limits import ARCHIVE_BYTES
from evaluator.sandbox.onnx_runner.package import MAX_NETWORK_BYTES
from evaluator.text import printable
from server.accounts.models import Team
from server.competition import schedule
from server.competition.models import Competition, Phase
from server.database import Db
from server.errors import Denied
from server.files import StoredFile, describe
from server.submissions import lifecycle, quota
from server.submissions.models import OUR_FAULT, Submission

MAX_BYTES: dict[Kind, int] = {
    "predictions": MAX_UNPACKED_BYTES,
    "onnx": MAX_NETWORK_BYTES,
    "container": ARCHIVE_BYTES,
}
MAX_CLASSES_LENGTH = 2000


@dataclass(frozen=True)
class Received:
    """An upload that has arrived whole, in a file from `FileStore.incoming`."""

    file: IO[bytes]
    name: str
    classes: str | None
    at: datetime

    @cached_property
    def stored(self) -> StoredFile:
        self.file.flush()
        return describe(Path(self.file.name))

    @cached_property
    def kind(self) -> Kind:
        self.file.flush()
        return kind_of(Path(self.file.name))


def largest_upload(phase: Phase) -> int:
    return max(MAX_BYTES[kind] for kind in phase.rules.kinds)


def accept(db: Db, phase: Phase, team: Team, upload: Received) -> Submission:
    db.release()
    stored, kind = upload.stored, _kind_in(phase, upload)
    _require_acceptable(phase, upload, kind)

    def repeated_or_allowed() -> Submission | None:
        # The repeat comes first: a retry is harmless also after the close, or with the quota used up.
        if earlier := find_repeat(db, phase, team.id, upload):
            return earlier
        schedule.require_open(phase, team, upload.at)
        quota.require_free_slot(db, phase, team, upload.at)
        return None

    # Checked once so that no refused file is stored, and again where nobody else can get in between.
    if earlier := repeated_or_allowed():
        return earlier
    db.release()
    db.site.files.keep(upload.file, stored)
    with db.writing():
        return repeated_or_allowed() or create(db, upload, kind, phase=phase, team=team)


def create(db: Db, upload: Received, kind: Kind, **owner: object) -> Submission:
    # Pruning may have deleted an older copy that `keep` found in place.
    if not db.site.files.path(upload.stored.hash).exists():
        db.site.files.keep(upload.file, upload.stored)
    submission = Submission(
        kind=kind,
        file_name=printable(re.split(r"[/\\]", upload.name)[-1]) or "upload",
        file_hash=upload.stored.hash,
        file_size=upload.stored.size,
        classes=upload.classes,
        received_at=upload.at,
        **owner,
    )
    db.add(submission)
    db.flush()
    lifecycle.start(db, submission)
    return submission


def find_repeat(db: Db, phase: Phase, team_id: int | None, upload: Received) -> Submission | None:
    """The same file with the same options, unless sending it again could end otherwise."""
    applied_at = select(Competition.applied_at).scalar_subquery()
    would_be_rejected_again = (Submission.received_at > applied_at) & Submission.error_code.not_in(
        TIME_LIMITS
    )
    query = (
        select(Submission)
        .where(
            Submission.file_hash == upload.stored.hash,
            Submission.phase_id == phase.id,
            Submission.team_id == team_id,
            Submission.classes == upload.classes,
            Submission.status != "cancelled",
            Submission.error_code.is_distinct_from(OUR_FAULT),
            or_(Submission.status != "rejected", would_be_rejected_again),
        )
        .order_by(Submission.id)
    )
    if phase.images_added_at:
        query = query.where(
            or_(Submission.kind == "predictions", Submission.received_at >= phase.images_added_at)
        )
    return db.scalar(query.limit(1))


def _kind_in(phase: Phase, upload: Received) -> Kind:
    """Where no network is wanted, one that was zipped along with the predictions is passed over."""
    kinds = phase.rules.kinds
    if (
        upload.kind == "onnx"
        and "onnx" not in kinds
        and "predictions" in kinds
        and zipfile.is_zipfile(upload.file.name)
    ):
        return "predictions"
    return upload.kind


def _require_acceptable(phase: Phase, upload: Received, kind: Kind) -> None:
    name = printable(upload.name)
    if kind not in phase.rules.kinds:
        message = f"{name}: phase {phase.slug} takes {name_kinds(phase.rules.kinds)}, not {KIND_NAMES[kind]}."
        if kind == "predictions":  # So is whatever we do not recognise, such as a network's weights.
            message = f"{name}: phase {phase.slug} takes only {name_kinds(phase.rules.kinds)}."
            message += f" {HOW_TO_EXPORT}" * ("onnx" in phase.rules.kinds)
        raise Denied(422, "kind_not_accepted", message)
    if upload.stored.size > MAX_BYTES[kind]:
        limit = MAX_BYTES[kind] // MEGABYTE
        raise Denied(413, "too_large", f"{name}: {KIND_NAMES[kind]} may have at most {limit:,} MB.")
    if upload.classes and (len(upload.classes) > MAX_CLASSES_LENGTH or "\0" in upload.classes):
        message = (
            f"`classes` is a list of names such as ball,robot, of up to {MAX_CLASSES_LENGTH:,} characters."
        )
        raise Denied(422, "bad_classes", message)
