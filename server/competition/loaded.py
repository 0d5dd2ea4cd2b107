"""Split versions in memory. A version never changes, so a process seldom loads one twice."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sqlalchemy import func, select

from evaluator.splits.selection import select_images
from evaluator.splits.split import Catalogue, Split
from evaluator.splits.storage import unpack
from evaluator.tracks.protocol import Mask
from server.cache import RevisionCache
from server.competition.models import Basis, SplitImage, SplitVersion
from server.database import Db
from server.submissions.models import Part


@dataclass(frozen=True, eq=False)
class LoadedVersion:
    split: Split
    catalogue: Catalogue
    is_public: Mask
    image_files: list[Path | None]

    def selected(self, basis: Basis) -> Mask:
        """The images of a phase."""
        return select_images(self.split.images, basis.where)

    def parts(self, basis: Basis) -> dict[Part, Mask]:
        selected = self.selected(basis)
        masks: dict[Part, Mask] = {"public": selected & self.is_public, "private": selected & ~self.is_public}
        return {part: mask for part, mask in masks.items() if mask.any()}


_loaded = RevisionCache(max_entries=16)


def load(db: Db, version: SplitVersion) -> LoadedVersion:
    if db.is_writing:  # What it sees may yet be taken back.
        return _load(db, version)
    split = version.split
    # Each later version can add images, which this one then knows as withdrawn.
    latest = db.scalar(select(func.max(SplitVersion.id)).where(SplitVersion.split_id == split.id)) or 0
    key = db.site, version.id, split.open_labels, split.public_fraction
    return _loaded.get(key, latest, lambda: _load(db, version))


def _load(db: Db, version: SplitVersion) -> LoadedVersion:
    record, files = version.split, db.site.files
    rows = db.execute(
        select(SplitImage.name, SplitImage.own_id, SplitImage.alias, SplitImage.is_public).where(
            SplitImage.split_id == record.id
        )
    )
    ever_imported = {row.name: row for row in rows}
    split = unpack(files.path(version.labels_hash).read_bytes())
    present = [ever_imported.pop(name) for name in split.images.names]
    withdrawn = {name: row.own_id for row in ever_imported.values() for name in (row.name, str(row.alias))}
    aliases = np.array([row.alias for row in present], np.int64) if record.has_aliases else None
    return LoadedVersion(
        split,
        Catalogue(split.images, split.classes, not record.open_labels, aliases, withdrawn),
        np.array([row.is_public for row in present], np.bool_),
        [files.path(content_hash) if content_hash else None for content_hash in version.image_hashes],
    )
