"""The image files of a split or a folder, and a new split of only some of them."""

import shutil
from collections.abc import Collection, Iterable
from pathlib import Path

from curation.proposed_masks import read_proposals, write_proposals
from curation.saving import place_in
from curation.torso_file import FILE_NAME, TorsoFile
from curation.yaml_writing import as_yaml
from evaluator.errors import Refused
from evaluator.predictions.image_names import IMAGE_SUFFIXES
from evaluator.predictions.unpacking import folder_files
from evaluator.text import quoted
from evaluator.tracks.segmentation.labels import stem_of

_COMPANIONS = {"segmentations": ("", "_seg"), "depth": ("", "_depth", "_depth_raw")}
"""The folders beside images/, and what their files add to an image's stem."""


def is_split(path: Path) -> bool:
    return path.is_file() or (path / FILE_NAME).is_file()


def split_images(labels: TorsoFile) -> dict[str, Path]:
    """By name, in the order of the names, which is that of a recording."""
    located = labels.located()
    found = dict(sorted(zip(located.split.images.names, located.image_files(), strict=True)))
    if missing := [name for name, file in found.items() if file is None]:
        raise Refused(
            f"{labels.path}: {len(missing):,} of its {len(found):,} images are missing, such as "
            f"{quoted(missing[0])}. Put them in images/ by the labels."
        )
    return {name: file for name, file in found.items() if file}


def folder_images(folder: Path) -> dict[str, Path]:
    """At any depth, without masks and depth images."""
    found = {
        name: file
        for name, file in folder_files(folder, str(folder))
        if file.suffix.lower() in IMAGE_SUFFIXES and _COMPANIONS.keys().isdisjoint(name.split("/")[:-1])
    }
    if not found:
        raise Refused(f"{folder} holds no images. Give a split or a folder of images.")
    return found


def write_subset(labels: TorsoFile, names: Iterable[str], folder: Path) -> None:
    """Copies these images into `folder`, with their labels, metadata, masks and depth."""
    entries = {name: labels.entries[name] for name in names}
    if proposals := copy_files(labels, entries, folder):
        write_proposals(folder / "segmentations", proposals)
    (folder / FILE_NAME).write_bytes(as_yaml(labels.document | {"images": entries}))


def copy_files(labels: TorsoFile, names: Collection[str], folder: Path) -> dict[str, str]:
    """These images with their masks and depth. Returns what is remembered of the masks that were proposed."""
    files = split_images(labels)
    for name in names:
        shutil.copyfile(files[name], place_in(folder / "images", name))
    for kind, endings in _COMPANIONS.items():
        source = labels.path.parent / kind
        stems = {(stem_of(name) + ending).casefold() for name in names for ending in endings}
        for name, file in folder_files(source, str(source)) if source.is_dir() else ():
            if stem_of(name).casefold() in stems:
                shutil.copyfile(file, place_in(folder / kind, name))
    proposals = read_proposals(labels.path.parent / "segmentations")
    return {name: proposals[name] for name in names if name in proposals}
