"""Takes a split from an organizer's folder into the server's own store."""

import hashlib
import secrets
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec
from sqlalchemy import delete, insert, select

from evaluator.errors import Refused
from evaluator.splits import split as splits
from evaluator.splits.folder_tracks import track_of_folders
from evaluator.splits.storage import pack
from evaluator.splits.tasks import read_task
from evaluator.tracks import get_track
from server.competition.models import Phase, Split, SplitImage, SplitVersion
from server.competition.parts import draw_aliases, draw_parts
from server.competition.rules import SplitRules
from server.database import Db
from server.files import FileStore, describe
from server.submissions.models import Submission


@dataclass(frozen=True, eq=False)
class ReadSplit:
    """A split as it is on disk now, for one track."""

    split: splits.Split
    packed: bytes
    image_files: list[Path | None]
    image_hashes: list[str | None]

    @property
    def unit(self) -> str:
        return get_track(self.split.track).unit

    @cached_property
    def labels_hash(self) -> str:
        return hashlib.sha256(self.packed).hexdigest()

    @cached_property
    def content_hash(self) -> str:
        return hashlib.sha256(msgspec.json.encode([self.labels_hash, self.image_hashes])).hexdigest()

    def store(self, files: FileStore) -> None:
        files.keep_bytes(self.packed)
        for path, expected in zip(self.image_files, self.image_hashes, strict=True):
            if (
                path
                and expected
                and not files.path(expected).exists()
                and files.keep_copy(path).hash != expected
            ):
                raise Refused(f"{path} changed while it was being read. Apply the file again.")


def read_split(path: Path, track_name: str, task: str | None) -> ReadSplit:
    try:
        located = read_task(get_track(track_name), path, task, 'the phase\'s `task = "{}"`')
    except Refused as refusal:
        if (evident := track_of_folders(path)) in (None, track_name):
            raise
        raise Refused(
            f'{refusal} If these are class folders, give the phase `track = "{evident}"`.'
        ) from None
    files = located.image_files()
    hashes = [describe(file).hash if file else None for file in files]
    return ReadSplit(located.split, pack(located.split), files, hashes)


def settle_split(db: Db, name: str, rules: SplitRules) -> tuple[Split, list[str]]:
    """The split's record, and what changed in it."""
    split = db.scalar(select(Split).where(Split.name == name))
    if split is None:
        split = Split(name=name, key=secrets.token_bytes(32))
        _set_parts(split, rules)
        db.add(split)
        db.flush()
        return split, []
    if split.open_labels == rules.open_labels and (
        split.open_labels or split.public_fraction == rules.fraction
    ):
        return split, []
    if split.open_labels:
        raise Refused(
            f"splits.{name}: its labels have been open, and cannot be hidden again. "
            "Keep `open_labels = true`, and give a hidden split fresh recordings and a name of its own."
        )
    phases = db.scalars(select(Phase).where(Phase.split_id == split.id)).all()
    if rules.open_labels and phases and all(phase.revealed_at for phase in phases):
        # The parts stay, since the boards and reports that were revealed stand on them.
        split.open_labels = True
        return split, [f"Split {name}: its labels are now open."]
    if db.scalar(select(Submission.id).join(Submission.phase).where(Phase.split_id == split.id).limit(1)):
        raise Refused(
            f"splits.{name}: teams have been scored on it, so its public part is settled. Keep "
            f"`public_fraction = {split.public_fraction:g}`, and open its labels only after the reveal."
        )
    _set_parts(split, rules)
    db.execute(delete(SplitImage).where(SplitImage.split_id == split.id))
    return split, [f"Split {name}: its public part is now {rules.fraction:.0%} of it."]


def _set_parts(split: Split, rules: SplitRules) -> None:
    split.open_labels, split.has_aliases = rules.open_labels, not rules.open_labels
    split.public_fraction = rules.fraction


def settle_version(db: Db, split: Split, read: ReadSplit) -> tuple[SplitVersion, list[str]]:
    added = _settle_images(db, split, read)
    versions = db.scalars(select(SplitVersion).where(SplitVersion.split_id == split.id)).all()
    if same := next((version for version in versions if version.content_hash == read.content_hash), None):
        return same, []
    version = SplitVersion(
        split=split,
        track=read.split.track,
        content_hash=read.content_hash,
        labels_hash=read.labels_hash,
        image_hashes=read.image_hashes,
    )
    db.add(version)
    db.flush()
    is_public = public_flags(db, split, read.split.images)
    change = (
        f"Split {split.name}: version {version.content_hash[:12]} has {len(is_public):,} {read.unit}s, "
        f"{sum(is_public):,} public and {len(is_public) - sum(is_public):,} private."
    )
    if versions and added:
        change += f" {added:,} are new."
    return version, [change]


def public_flags(db: Db, split: Split, images: splits.Images) -> list[bool]:
    rows = db.execute(select(SplitImage.name, SplitImage.is_public).where(SplitImage.split_id == split.id))
    is_public = {name: flag for name, flag in rows}  # noqa: C416
    return [is_public[name] for name in images.names]


def _settle_images(db: Db, split: Split, read: ReadSplit) -> int:
    images = read.split.images
    known = {row.name: row for row in db.scalars(select(SplitImage).where(SplitImage.split_id == split.id))}
    _refuse_renumbering(split, read, known)
    if known.keys() >= set(images.names):
        return 0
    settled = _parts_elsewhere(db, split, read) | {name: row.is_public for name, row in known.items()}
    parts = draw_parts(images, split.key, split.public_fraction, settled)
    aliases = draw_aliases(images, split.key, {name: row.alias for name, row in known.items()})
    fresh = [
        {
            "split_id": split.id,
            "name": name,
            "own_id": int(images.ids[row]),
            "alias": aliases[row],
            "is_public": parts[row],
            "file_hash": read.image_hashes[row],
        }
        for row, name in enumerate(images.names)
        if name not in known
    ]
    db.execute(insert(SplitImage), fresh)
    return len(fresh)


def _parts_elsewhere(db: Db, split: Split, read: ReadSplit) -> dict[str, bool]:
    """With parts of its own, one split's public scores would tell of another's private images."""
    drawn = select(Split.id).where(Split.id != split.id, Split.public_fraction < 1)
    rows = db.execute(
        select(SplitImage.file_hash, SplitImage.is_public).where(SplitImage.split_id.in_(drawn))
    )
    by_hash = {file_hash: is_public for file_hash, is_public in rows if file_hash}
    pairs = zip(read.split.images.names, read.image_hashes, strict=True)
    return {name: by_hash[file_hash] for name, file_hash in pairs if file_hash in by_hash}


def _refuse_renumbering(split: Split, read: ReadSplit, known: dict[str, SplitImage]) -> None:
    """Stored predictions name images by id, so an id must keep its meaning."""
    images, name_of = read.split.images, {row.own_id: name for name, row in known.items()}
    for name, own_id in zip(images.names, images.ids.tolist(), strict=True):
        if name in known and known[name].own_id != own_id:
            cause = f"{name} had the id {known[name].own_id} and now has {own_id}"
        elif name_of.get(own_id, name) != name:
            cause = f"the id {own_id} belonged to {name_of[own_id]} and now belongs to {name}"
        else:
            continue
        raise Refused(
            f"splits.{split.name}: {cause}. Predictions would be scored against the wrong {read.unit}. "
            f"Keep each {read.unit}'s name and id, or give the split a new name."
        )
