"""Keeps images that teams can get, or ever could, out of the places that rely on their being unseen."""

import re
from collections.abc import Iterable
from datetime import datetime

import numpy as np
from sqlalchemy import delete, insert, select

from evaluator.errors import Refused
from evaluator.tracks.protocol import Mask
from server import clock
from server.competition.importing import ReadSplit
from server.competition.models import Exposure
from server.database import Db

# TORSO-21 begins each real image's name with the number of its image set.
_TORSO_SETS = (
    "21|45|81|97|130|131|138|149|150|151|153|156|180|205|228|232|242|243|258|289|375|614|615|616|627|689|827"
    "|1028|1029|1030|1031|1032|1033|1034|1035|1037|1039|1042|1044|1045|1051|1052|1066|1067"
)
_TORSO_REALITY_NAME = re.compile(rf"({_TORSO_SETS})-.+")
_TORSO_REALITY_IDS = range(680_000, 700_000)


def forget_future(db: Db) -> None:
    """A phase that has yet to open has published nothing, and the new file may say otherwise."""
    db.execute(delete(Exposure).where(Exposure.since > clock.now()))


def expose(db: Db, split_name: str, read: ReadSplit, mask: Mask, cause: str, since: datetime | None) -> None:
    since = since or clock.now()
    known = {mark: instant for mark, instant in db.execute(select(Exposure.mark, Exposure.since))}  # noqa: C416
    marks = set()
    for row in np.flatnonzero(mask).tolist():
        marks |= {_place(split_name, read, row), read.image_hashes[row] or _listing(read, row)}
    for mark in marks & known.keys():
        if known[mark] > max(since, clock.now()):
            exposure = db.get_one(Exposure, mark)
            exposure.since, exposure.cause = since, cause
    if fresh := marks - known.keys():
        db.execute(insert(Exposure), [{"mark": mark, "since": since, "cause": cause} for mark in fresh])


def expose_files(db: Db, image_hashes: set[str], cause: str) -> None:
    if fresh := image_hashes - set(db.scalars(select(Exposure.mark))):
        db.execute(insert(Exposure), [{"mark": mark, "since": clock.now(), "cause": cause} for mark in fresh])


def require_unseen(db: Db, slug: str, split_name: str, read: ReadSplit, mask: Mask) -> None:
    causes = {mark: cause for mark, cause in db.execute(select(Exposure.mark, Exposure.cause))}  # noqa: C416
    seen = []
    for row in np.flatnonzero(mask).tolist():
        marks = (_place(split_name, read, row), read.image_hashes[row], _listing(read, row))
        if cause := next((causes[mark] for mark in marks if mark in causes), None):
            seen.append((read.split.images.names[row], cause))
    if seen:
        raise Refused(
            f"phases.{slug} takes only models, so teams must never get its {read.unit}s. But {seen[0][1]}, "
            f"now or in an earlier file: {len(seen):,} {read.unit}s, such as {seen[0][0]}. "
            f"Give the phase fresh {read.unit}s."
        )


def require_disjoint(
    hidden_name: str, hidden: ReadSplit, open_splits: Iterable[tuple[str, ReadSplit]]
) -> None:
    for open_name, opened in open_splits:
        if shared := shared_images(hidden, opened):
            raise Refused(
                f"splits.{hidden_name} is hidden, but {len(shared):,} of its {hidden.unit}s, such as "
                f"{shared[0]}, are also in splits.{open_name}, whose labels are open. "
                "Take them out of one of the two."
            )


def shared_images(read: ReadSplit, other: ReadSplit) -> list[str]:
    known = set(filter(None, other.image_hashes))
    pairs = zip(read.split.images.names, read.image_hashes, strict=True)
    return [name for name, content_hash in pairs if content_hash in known]


def count_torso_images(read: ReadSplit) -> int:
    """By their names and ids. Renamed copies go unnoticed."""
    images = read.split.images
    return sum(
        own_id in _TORSO_REALITY_IDS and bool(_TORSO_REALITY_NAME.fullmatch(name))
        for name, own_id in zip(images.names, images.ids.tolist(), strict=True)
    )


def _place(split_name: str, read: ReadSplit, row: int) -> str:
    """Recognises an image whose file was saved again."""
    return f"{split_name}/{read.split.images.names[row]}"


def _listing(read: ReadSplit, row: int) -> str:
    """Recognises an image whose labels were opened without its file."""
    images = read.split.images
    return f"{images.ids[row]} {images.widths[row]}x{images.heights[row]} {images.names[row]}"
