"""Adds recordings to a split, new or not. Its labels file changes last, and in one step."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from curation.importing.frames import VIDEO_SUFFIXES, digest_of, frames_of
from curation.importing.table import RECORDING, USUAL_KEYS, Recording, read_recordings
from curation.saving import move_in, place_in, scratch_beside
from curation.torso_file import FILE_NAME, Entries, TorsoFile
from evaluator.errors import Refused
from evaluator.splits.label_files import holds_labels
from evaluator.text import quoted

_DIGEST_IN_NAME = re.compile(r"-([0-9a-f]{10})-\d{6,}\.\w+$")


@dataclass
class Imported:
    labels_file: Path
    images: dict[str, int] = field(default_factory=dict)
    """By new recording."""
    notices: list[str] = field(default_factory=list)
    earlier_version: Path | None = None


def import_recordings(table: Path, folder: Path, every: int, on_frame: Callable[[], None]) -> Imported:
    labels = TorsoFile.read(folder) if holds_labels(folder) else TorsoFile(folder / FILE_NAME, {"images": {}})
    try:
        recordings = read_recordings(table)
        imported = Imported(labels.path, notices=_notices(table, recordings))
        fresh, corrected = _compare(recordings, labels)
    except OSError as error:
        raise Refused(f"{error.filename}: {error.strerror}. Mend that, and try again.") from None
    imported.notices += [f"{quoted(name)} now has the table's metadata." for name in corrected]
    if not fresh and not corrected:
        return imported
    with scratch_beside(labels.path) as scratch:
        added: Entries = {}
        for digest, recording in fresh.items():
            before = len(added)
            for frame in frames_of(recording.source, every, imported.notices.append):
                name = f"{_slug(recording.name)}-{digest}-{frame.number:06}{frame.suffix}"
                place_in(scratch / "images", name).write_bytes(frame.data)
                added[name] = {
                    "width": frame.size[0],
                    "height": frame.size[1],
                    "metadata": recording.metadata,
                }
                on_frame()
            imported.images[recording.name] = len(added) - before
        labels.add(added)
        move_in(scratch, folder)
    imported.earlier_version = labels.save()
    return imported


def _compare(recordings: Sequence[Recording], labels: TorsoFile) -> tuple[dict[str, Recording], list[str]]:
    """The new recordings by digest, and the names of those whose metadata this has brought up to date."""
    names_of: defaultdict[str, list[str]] = defaultdict(list)
    owners: dict[str, str] = {}
    if labels.entries:
        images = labels.located().split.images
        for name, metadata in zip(images.names, images.metadata, strict=True):
            owner = {key.casefold(): value for key, value in metadata.items()}.get(RECORDING, "")
            names_of[owner.casefold()].append(name)
            if found := _DIGEST_IN_NAME.search(name):
                owners[found[1]] = owner
    fresh, corrected = {}, []
    for recording in recordings:
        digest, present = digest_of(recording.source), names_of[recording.name.casefold()]
        if present and digest not in owners:
            raise Refused(
                f"{recording.place}: the split has other frames under the name {quoted(recording.name)}. "
                "Give this recording a name of its own, and its path in a column `file`."
            )
        if (owner := owners.setdefault(digest, recording.name)).casefold() != recording.name.casefold():
            raise Refused(
                f"{recording.place}: this is the same recording as {quoted(owner)}. Remove the row."
            )
        if not present:
            fresh[digest] = recording
        elif _correct(labels.entries, present, recording.metadata):
            corrected.append(recording.name)
    return fresh, corrected


def _correct(entries: Entries, names: Sequence[str], metadata: dict[str, str]) -> bool:
    """What the table leaves empty stays as it is."""
    keys = {key.casefold() for key in metadata}
    changed = False
    for name in names:
        old = entries[name]["metadata"]
        new = metadata | {key: value for key, value in old.items() if str(key).casefold() not in keys}
        if new != old:
            entries[name], changed = entries[name] | {"metadata": new}, True
    return changed


def _slug(name: str) -> str:
    """Safe on every file system, and without a dot, at which darknet would cut the name."""
    plain = unicodedata.normalize("NFKD", name.casefold()).encode("ascii", "ignore").decode()
    return re.sub(r"[^a-z0-9]+", "-", plain)[:40].strip("-") or RECORDING


def _notices(table: Path, recordings: Sequence[Recording]) -> list[str]:
    notices = []
    for key in USUAL_KEYS:
        if lacking := [recording.name for recording in recordings if key not in recording.metadata]:
            notices.append(f"The table gives no {key.lower()} for {_some(lacking)}.")
    keys = {key for recording in recordings for key in recording.metadata}
    if further := sorted(keys - {RECORDING, *USUAL_KEYS}):
        notices.append(f"Also taken as metadata, whose values teams may see as slices: {_some(further)}.")
    sources = {recording.source for recording in recordings}
    videos = {path for path in table.parent.iterdir() if path.suffix.lower() in VIDEO_SUFFIXES}
    if unlisted := sorted(path.name for path in videos - sources):
        notices.append(f"Not in the table, and so not imported: {_some(unlisted)}.")
    return notices


def _some(names: Sequence[str]) -> str:
    return ", ".join(map(quoted, names[:3])) + (f" and {len(names) - 3:,} more" if len(names) > 3 else "")
