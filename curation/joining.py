"""Adds a batch of images to a split, with their labels and masks. Its labels file changes last."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from curation.proposed_masks import read_proposals, write_proposals
from curation.saving import move_in, scratch_beside
from curation.subsets import copy_files, split_images
from curation.torso_file import TorsoFile
from evaluator.errors import Refused
from evaluator.splits.torso import is_unlabelled
from evaluator.text import quoted
from evaluator.tracks.segmentation.labels import stem_of


class Joined(NamedTuple):
    added: list[str]
    present: list[str]
    """The batch's images that the split had already, under any name. They stay as they were."""
    renumbered: list[str]
    waiting: int
    """The split's images that are not labelled yet."""
    earlier_version: Path | None


def join(batch: TorsoFile, split: TorsoFile) -> Joined:
    if not all(map(is_unlabelled, batch.entries.values())):
        batch.labelled()
    try:
        added = list(_new_images(batch, split))
    except OSError as error:
        raise Refused(f"{error.filename}: {error.strerror}. Mend that, and try again.") from None
    present = sorted(batch.entries.keys() - added)
    renumbered = _enter(added, batch, split)
    waiting = sum(map(is_unlabelled, split.entries.values()))
    if not added:
        return Joined(added, present, renumbered, waiting, None)
    folder = split.path.parent
    with scratch_beside(split.path) as scratch:
        proposals = copy_files(batch, added, scratch)
        move_in(scratch, folder)
    if proposals:
        write_proposals(folder / "segmentations", read_proposals(folder / "segmentations") | proposals)
    return Joined(added, present, renumbered, waiting, split.save())


def _new_images(batch: TorsoFile, split: TorsoFile) -> Iterator[str]:
    located = split.located()
    contents = {_digest(file) for file in located.image_files() if file}
    # Masks and many prediction files know an image by its stem alone.
    stems = {stem_of(name).casefold(): name for name in split.entries}
    for name, file in split_images(batch).items():
        if _digest(file) in contents:
            continue
        if namesake := stems.get(stem_of(name).casefold()):
            raise Refused(
                f"{batch.path}: {quoted(name)} is not the same file as {quoted(namesake)} of {split.path}. "
                "Rename it in the batch, or take it out."
            )
        yield name


def _enter(added: list[str], batch: TorsoFile, split: TorsoFile) -> list[str]:
    """Returns the images whose id the split has given to another."""
    ids, taken = batch.ids(), set(split.ids().values())
    renumbered = [name for name in added if ids[name] in taken]
    split.add(
        {name: batch.entries[name] | {"id": None if ids[name] in taken else ids[name]} for name in added}
    )
    return renumbered


def _digest(file: Path) -> bytes:
    return hashlib.sha256(file.read_bytes()).digest()
