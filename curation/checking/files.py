"""Faults of a split's images and masks. Every file is decoded whole."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from PIL import ExifTags

from curation.checking.findings import Finding
from curation.proposed_masks import is_proposal, read_proposals
from evaluator.errors import Refused
from evaluator.predictions.image_names import IMAGE_SUFFIXES
from evaluator.predictions.unpacking import folder_files
from evaluator.splits.pictures import open_picture
from evaluator.splits.split import LocatedSplit
from evaluator.tracks.segmentation.conventions import KNOWN_VALUES, Convention, read_mask
from evaluator.tracks.segmentation.labels import find_masks, stem_of
from evaluator.tracks.segmentation.png import decode_png

Size = tuple[int, int]


def check_files(located: LocatedSplit, on_file: Callable[[], None]) -> list[Finding]:
    """A split may come with no images, or with no masks. It may not come with only some."""
    folder, images, files = located.labels_file.parent, located.split.images, located.image_files()
    sizes = list(zip(images.widths.tolist(), images.heights.tolist(), strict=True))
    findings: list[Finding] = []
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        if any(files) or (folder / "images").is_dir():
            for found in pool.map(_check_image, images.names, sizes, files):
                findings += found
                on_file()
            findings += _unlisted(folder / "images", files)
        else:
            mend = "Put them into images/ if models are to run on the split. Scoring files needs none."
            findings.append(Finding("no-images", None, "The split has labels alone.", mend))
        if (folder / "segmentations").is_dir():
            findings += _check_masks(pool, folder / "segmentations", images.names, sizes, on_file)
    return findings


def _check_image(name: str, size: Size, file: Path | None) -> list[Finding]:
    if file is None:
        return [
            Finding("missing-image", name, "It is not in images/.", "Put it there, or take its entry out.")
        ]
    try:
        picture = open_picture(file)
    except Refused as refusal:
        return [Finding.of("unreadable-image", name, refusal)]
    findings = []
    if picture.size != size:
        cause = "The file has {} × {} pixels, but its entry says {} × {}.".format(*picture.size, *size)
        mend = "Restore the image that was labelled, or correct `width` and `height`."
        findings.append(Finding("wrong-size", name, cause, mend))
    if picture.getexif().get(ExifTags.Base.Orientation, 1) > 1:
        cause = "Its EXIF data tells viewers to turn it, but models get the pixels as they are stored."
        findings.append(Finding("turned-image", name, cause, "Save it upright, and look at its labels."))
    return findings


def _unlisted(folder: Path, files: list[Path | None]) -> Iterator[Finding]:
    listed = set(files)
    for name, path in folder_files(folder, str(folder)) if folder.is_dir() else ():
        if path.suffix.lower() in IMAGE_SUFFIXES and path not in listed:
            yield Finding("unlisted-image", name, "The labels do not list it.", "Add an entry, or remove it.")


def _check_masks(
    pool: ThreadPoolExecutor,
    folder: Path,
    names: tuple[str, ...],
    sizes: list[Size],
    on_file: Callable[[], None],
) -> Iterator[Finding]:
    masks, proposals = find_masks(folder, names), read_proposals(folder)
    users = Counter(masks)
    conventions: dict[str, Convention] = {}

    def check(name: str, size: Size, mask: Path | None) -> list[Finding]:
        if mask is None:
            cause = f"There is no segmentations/{stem_of(name)}.png."
            return [Finding("missing-mask", name, cause, "Propose one with `torsobench split masks`.")]
        if users[mask] > 1:
            return [Finding("bad-mask", name, f"It shares {mask.name} with another image.", "Rename one.")]
        try:
            conventions[name] = read_mask(decode_png(mask.read_bytes(), mask.name, *size), mask.name, None)[1]
        except Refused as refusal:
            return [Finding.of("bad-mask", name, refusal)]
        except OSError as error:
            return [Finding("bad-mask", name, f"{mask.name}: {error.strerror}.", "Make it readable.")]
        if is_proposal(mask, proposals.get(name)):
            return [
                Finding(
                    "proposed-mask", name, "Its mask is as it was proposed.", "Look at it, and correct it."
                )
            ]
        return []

    for found in pool.map(check, names, sizes, masks):
        yield from found
        on_file()
    if "simulation" not in conventions.values():
        for name in (name for name in names if conventions.get(name) == "other colours"):
            yield Finding(
                "bad-mask", name, "Its mask has colours that fit no convention.", f"{KNOWN_VALUES}."
            )
