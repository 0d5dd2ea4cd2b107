"""Brings labels from a labelling tool back into the split that they are for."""

from pathlib import Path, PurePosixPath
from typing import NamedTuple

from curation.torso_file import Entry, TorsoFile, annotations_of
from evaluator.errors import Refused
from evaluator.splits.torso import Annotation, is_unlabelled
from evaluator.text import quoted


class Merged(NamedTuple):
    taken: int
    kept: int
    """Images that came without labels, and keep those that the split has."""
    thinned: list[str]
    """Images that have fewer labels than before."""
    waiting: int
    earlier_version: Path | None


def merge_labels(source: TorsoFile, split: TorsoFile) -> Merged:
    """Only `annotations` change, and only of the images that the source has labelled."""
    source.labelled()
    known = {one.kind for name, entry in source.entries.items() for one, _ in annotations_of(name, entry)}
    kept, thinned = 0, []
    for theirs, ours in _pairs(source, split).items():
        entry = split.entries[ours]
        if is_unlabelled(source.entries[theirs]):
            kept += not is_unlabelled(entry)
            continue
        new = source.entries[theirs]["annotations"] or []
        old = [written for one, written in annotations_of(ours, entry) if _was_not_shown(one, known)]
        split.entries[ours] = entry | {"annotations": new + [one for one in old if one not in new]}
        if _count(ours, split.entries[ours]) < _count(ours, entry):
            thinned.append(ours)
    taken = sum(not is_unlabelled(entry) for entry in source.entries.values())
    return Merged(taken, kept, thinned, sum(map(is_unlabelled, split.entries.values())), split.save())


def _count(name: str, entry: Entry) -> int:
    return sum(one.in_image for one, _ in annotations_of(name, entry))


def _was_not_shown(annotation: Annotation, known: set[str]) -> bool:
    """A task for field edges alone says nothing of balls, and none shows simulation's hidden objects."""
    return annotation.kind not in known or bool(annotation.vector and not annotation.in_image)


def _pairs(source: TorsoFile, split: TorsoFile) -> dict[str, str]:
    """From the source's names to the split's. A tool may have put folders before them."""
    sizes, own_sizes = _sizes(source), _sizes(split)
    found: dict[str, str] = {}
    for name, size in sizes.items():
        parts = PurePosixPath(name.replace("\\", "/")).parts
        endings = (name, *("/".join(parts[start:]) for start in range(len(parts))))
        ours = next((ending for ending in endings if ending in own_sizes), None)
        if ours is None:
            raise Refused(f"{source.path}: {split.path} has no image {quoted(name)}. Name the right split.")
        if size != own_sizes[ours]:
            raise Refused(
                f"{source.path}: {quoted(name)} was labelled at {size}, but has {own_sizes[ours]} pixels in "
                "the split. Label the split's own image files."
            )
        if found.setdefault(ours, name) != name:
            raise Refused(
                f"{source.path}: {quoted(found[ours])} and {quoted(name)} are one image. Remove one."
            )
    return {theirs: ours for ours, theirs in found.items()}


def _sizes(labels: TorsoFile) -> dict[str, str]:
    images = labels.located().split.images
    sizes = zip(images.names, images.widths, images.heights, strict=True)
    return {name: f"{width} × {height}" for name, width, height in sizes}
