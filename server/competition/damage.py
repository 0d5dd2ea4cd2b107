"""Finds the damaged images that a model or a team would get, while an organizer can still mend them."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from evaluator.errors import Refused
from evaluator.sandbox.workspaces import usable_cores
from evaluator.splits.pictures import open_picture
from evaluator.splits.split import Images
from evaluator.text import printable
from evaluator.tracks.protocol import Mask
from server.competition import loaded
from server.competition.importing import ReadSplit
from server.competition.models import SplitVersion
from server.competition.services import all_phases
from server.database import Db

Size = tuple[int, int]
Picture = tuple[str, Size]
"""A file's hash, and the size that its labels give it."""


def require_whole(db: Db, needed: Iterable[tuple[str, ReadSplit, Mask]]) -> None:
    """`needed` has splits' names, and which of their images. What is in use now was decoded earlier."""
    sound = _in_use(db)
    db.release()
    for name, read, mask in needed:
        listed = _pictures(read.split.images, read.image_hashes, mask)
        fresh = {picture: read.image_files[row] for picture, row in listed.items() if picture not in sound}
        with ThreadPoolExecutor(len(usable_cores())) as pool:
            faults = list(filter(None, pool.map(_fault, fresh.values(), (size for _, size in fresh))))
        if faults:
            more = f" Images with such a fault: {len(faults):,}. `torsobench split check` lists them."
            raise Refused(f"splits.{name}: {faults[0]}{more if faults[1:] else ''}")
        sound.update(fresh)


def _in_use(db: Db) -> set[Picture]:
    """A version whose stored labels are lost does not count. Applying the file stores it again."""

    def is_stored(version: SplitVersion) -> bool:
        return db.site.files.path(version.labels_hash).is_file()

    pictures: set[Picture] = set()
    for phase in all_phases(db):
        latest = phase.rounds[-1]
        if phase.rules.needs_images and is_stored(latest.version):
            version = loaded.load(db, latest.version)
            mask = version.selected(latest.basis)
            pictures.update(_pictures(version.split.images, latest.version.image_hashes, mask))
        if (practice := phase.practice_version) and is_stored(practice):
            images = loaded.load(db, practice).split.images
            pictures.update(_pictures(images, practice.image_hashes, np.ones(len(images), np.bool_)))
    return pictures


def _pictures(images: Images, hashes: list[str | None], mask: Mask) -> dict[Picture, int]:
    """With the row of each."""
    return {
        (content_hash, (int(images.widths[row]), int(images.heights[row]))): row
        for row in np.flatnonzero(mask).tolist()
        if (content_hash := hashes[row]) and images.has_picture(row)
    }


def _fault(file: Path | None, size: Size) -> str | None:
    assert file
    try:
        found = open_picture(file).size
    except Refused as refusal:
        return str(refusal)
    if found == size:
        return None
    return (
        f"{printable(str(file), 1000)} has {found[0]} × {found[1]} pixels, but its labels are for "
        f"{size[0]} × {size[1]}. Restore the image that was labelled, or correct `width` and `height`."
    )
