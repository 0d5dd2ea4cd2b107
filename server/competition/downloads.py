"""What teams may download of a phase: its images and their list."""

import hashlib
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from evaluator.predictions.listing import published_name, write_listing
from evaluator.splits.split import Catalogue, Images
from server.competition import loaded, schedule
from server.competition.image_metadata import without_metadata
from server.competition.loaded import LoadedVersion
from server.competition.models import Phase
from server.database import Db
from server.errors import NotFound
from server.files import publish


def listing(db: Db, phase: Phase) -> bytes:
    return write_listing(_catalogue(*_published(db, phase)), phase.rules.track)


def archive(db: Db, phase: Phase) -> Path:
    """A zip of the images and their list, made at the first request."""
    version, rows = _published(db, phase)
    catalogue = _catalogue(version, rows)
    if any(version.image_files[row] is None for row in rows):
        raise NotFound(
            f"The {phase.track.unit}s of phase {phase.slug} are not on this server. Ask the organizers."
        )
    files_store, track = db.site.files, phase.rules.track
    listed = hashlib.sha256(write_listing(catalogue, track)).hexdigest()
    name = f"{phase.shown_round.version.content_hash[:16]}-{listed[:16]}"
    path = db.site.settings.data_folder / "downloads" / f"{name}.zip"
    content = _content(phase, version)
    db.release()
    with db.site.packing_turn:
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            with files_store.incoming() as incoming:
                with zipfile.ZipFile(incoming, "w") as packed:
                    for member, data in _members(catalogue, rows, content, track):
                        # ZipInfo's date is fixed: a file's own could tell its recording.
                        packed.writestr(zipfile.ZipInfo(member), data)
                publish(incoming, path)
    return path


def _members(
    catalogue: Catalogue, rows: NDArray[np.intp], content: Callable[[int], bytes], track: str
) -> Iterator[tuple[str, bytes]]:
    yield "images.json", write_listing(catalogue, track)
    named = {published_name(catalogue, place): row for place, row in enumerate(rows.tolist())}
    for name in sorted(named):
        yield f"images/{name}", content(named[name])


def _content(phase: Phase, version: LoadedVersion) -> Callable[[int], bytes]:
    if version.split.images.paths:
        # How a file was saved can differ from one class folder to the next, so each is written anew.
        frames = phase.track.models.frames(version.split, version.image_files)
        return lambda row: frames.load(row).as_file()

    def read(row: int) -> bytes:
        file = version.image_files[row]
        assert file
        return without_metadata(file.read_bytes()) if version.catalogue.hidden else file.read_bytes()

    return read


def _published(db: Db, phase: Phase) -> tuple[LoadedVersion, NDArray[np.intp]]:
    if not phase.rules.publish_images:
        raise NotFound(f"Phase {phase.slug} does not publish its {phase.track.unit}s.")
    schedule.require_opened(phase)
    shown, latest = phase.shown_round, phase.rounds[-1]
    version = loaded.load(db, shown.version)
    rows = np.flatnonzero(version.selected(shown.basis))
    if latest is not shown:
        # The file that was applied last has the say on which images may be out.
        newer = loaded.load(db, latest.version)
        allowed = {newer.split.images.names[row] for row in np.flatnonzero(newer.selected(latest.basis))}
        rows = rows[[version.split.images.names[row] in allowed for row in rows]]
    return version, rows


def _catalogue(version: LoadedVersion, rows: NDArray[np.intp]) -> Catalogue:
    whole, images = version.catalogue, version.split.images
    narrowed = Images(
        images.ids[rows],
        tuple(images.names[row] for row in rows),
        images.widths[rows],
        images.heights[rows],
        ({},) * len(rows),
        inputs={name: column[rows] for name, column in images.inputs.items()},
    )
    aliases = None if whole.aliases is None else whole.aliases[rows]
    return Catalogue(narrowed, whole.classes, whole.hidden, aliases)
