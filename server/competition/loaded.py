"""Split versions in memory. A version never changes, so each process loads it once."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from sqlalchemy import select

from evaluator.splits.selection import select_images
from evaluator.splits.split import Catalogue, Split
from evaluator.splits.storage import unpack
from evaluator.tracks.protocol import Mask
from server.competition.models import Basis, SplitImage, SplitVersion
from server.database import Db
from server.site import Site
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


def load(db: Db, version: SplitVersion) -> LoadedVersion:
    split = version.split
    return _load(db.site, version.id, split.open_labels, split.has_aliases, split.public_fraction)


@lru_cache(maxsize=16)
def _load(
    site: Site, version_id: int, open_labels: bool, has_aliases: bool, _public_fraction: float
) -> LoadedVersion:
    with site.db() as db:
        version = db.get_one(SplitVersion, version_id)
        hashes = version.image_hashes
        labels_file = site.files.path(version.labels_hash)
        rows = db.execute(
            select(SplitImage.name, SplitImage.own_id, SplitImage.alias, SplitImage.is_public).where(
                SplitImage.split_id == version.split_id
            )
        )
        ever_imported = {row.name: row for row in rows}
    split = unpack(labels_file.read_bytes())
    present = [ever_imported.pop(name) for name in split.images.names]
    withdrawn = {name: row.own_id for row in ever_imported.values() for name in (row.name, str(row.alias))}
    aliases = np.array([row.alias for row in present], np.int64)
    return LoadedVersion(
        split,
        Catalogue(split.images, split.classes, not open_labels, aliases if has_aliases else None, withdrawn),
        np.array([row.is_public for row in present], np.bool_),
        [site.files.path(content_hash) if content_hash else None for content_hash in hashes],
    )
