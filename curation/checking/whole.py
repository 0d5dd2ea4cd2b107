"""All checks of a split of any track."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from curation.checking.class_folders import check_folders
from curation.checking.files import check_files
from curation.checking.findings import ERRORS, WARNINGS, Finding
from curation.checking.geometry import check_shapes
from curation.checking.rarity import check_rarity
from curation.checking.reading import Reading, read_coco, read_torso
from evaluator.errors import Refused
from evaluator.splits.folder_tracks import track_of_folders
from evaluator.splits.image_entries import ImageEntry, tabulate_images
from evaluator.splits.label_files import labels_bytes, parse_labels
from evaluator.splits.split import LocatedSplit, Split
from evaluator.text import quoted
from evaluator.tracks import DEFAULT_TRACK


class Checked(NamedTuple):
    images: int
    labels: int
    unscored: dict[str, int]
    findings: list[Finding]
    """By kind, errors first."""


def check_split(path: Path, public_fraction: float, on_file: Callable[[], None]) -> Checked:
    if track := track_of_folders(path):
        count, findings = check_folders(path, track, public_fraction, on_file)
        checked = Checked(count, count, {}, findings)
    else:
        checked = _check_labelled(path, public_fraction, on_file)
    kinds = [*ERRORS, *WARNINGS]
    checked.findings.sort(key=lambda finding: kinds.index(finding.kind))
    return checked


def _check_labelled(path: Path, public_fraction: float, on_file: Callable[[], None]) -> Checked:
    file, reading = _read(path)
    entries = _distinct(reading)
    findings = reading.findings
    for image in entries:
        findings += check_shapes(image, reading.labels.get(image.name, ()))
    labels = sum(map(len, reading.labels.values()))
    if entries:
        images, _ = tabulate_images(entries)
        refused = {finding.image for finding in findings} - set(images.names) - {None}
        of_files = check_files(LocatedSplit(Split(DEFAULT_TRACK, images, (), {}), file), on_file)
        findings += [finding for finding in of_files if finding.image not in refused]
        if sum(finding.kind == "not-labelled" for finding in findings) < len(entries):
            classes = [[one.class_name for one in reading.labels.get(name, ())] for name in images.names]
            findings += check_rarity(reading.classes, classes, images, public_fraction)
    elif not findings:
        reading.note("refused", None, "The file lists no images.", "Add at least one under `images`.")
    return Checked(len(entries), labels, dict(reading.unscored), findings)


def _read(path: Path) -> tuple[Path, Reading]:
    file, data = labels_bytes(path)
    document = parse_labels(data, str(file))
    match document:
        case {"images": dict(listed)}:
            return file, read_torso(listed)
        case {"images": list()}:
            try:
                return file, read_coco(document)
            except Refused as refusal:
                raise Refused(f"{file}: {refusal}") from None
    raise Refused(f"{file} has no `images` at the top. Give TORSO-21's annotations.yaml or COCO labels.")


def _distinct(reading: Reading) -> list[ImageEntry]:
    """Without repeated names and ids, which are noted, so that the other checks can go on."""
    by_name: dict[str, ImageEntry] = {}
    owners: dict[int, str] = {}
    for image in reading.images:
        if image.name in by_name:
            reading.note("refused", image.name, "It is listed twice.", "Join the two entries.")
        elif image.id is not None and owners.setdefault(image.id, image.name) != image.name:
            cause = f"It has the id {image.id}, as {quoted(owners[image.id])} has."
            reading.note("refused", image.name, cause, "Give each image its own.")
            by_name[image.name] = image._replace(id=None)
        else:
            by_name[image.name] = image
    return list(by_name.values())
