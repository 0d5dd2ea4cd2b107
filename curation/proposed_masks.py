"""Fills a split's segmentations/ with proposals, and remembers them so that corrections can be told."""

import hashlib
import os
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal

import cv2
import msgspec
import numpy as np

from curation.line_masks import Thresholding, propose_mask
from curation.saving import place_in, replace_file
from curation.torso_file import FIELD_EDGE, TorsoFile, annotations_of, unscored_points
from evaluator.errors import Refused
from evaluator.splits.label_files import as_record
from evaluator.splits.pictures import open_picture
from evaluator.splits.torso import ImageRecord, label_of
from evaluator.splits.torso_classes import UNSCORED_TYPES, geometry_of
from evaluator.splits.torso_geometry import Point
from evaluator.text import quoted
from evaluator.tracks.segmentation.labels import find_masks, stem_of

Outcome = Literal["proposed", "proposed without an edge", "kept", "not labelled"]

_MEMORY = ".proposed.json"


def propose_masks(
    labels: TorsoFile, settings: Thresholding, redo: bool, on_image: Callable[[], None]
) -> Counter[Outcome]:
    """With `redo`, proposals that nobody has changed are made anew. Any other mask is always kept."""
    located, folder = labels.labelled(), labels.path.parent / "segmentations"
    names, proposals = located.split.images.names, read_proposals(folder)
    stem, count = Counter(stem_of(name).casefold() for name in labels.entries).most_common(1)[0]
    if count > 1:
        raise Refused(
            f"{labels.path}: {count} images would share the mask {quoted(stem + '.png')}. Rename them."
        )

    def propose(name: str, image: Path | None, mask: Path | None) -> Outcome:
        if mask and not (redo and is_proposal(mask, proposals.get(name))):
            return "kept"
        if image is None:
            raise Refused(f"{labels.path}: the image {quoted(name)} is missing. Put it into images/.")
        data, has_edge = _proposal(labels, name, image, settings)
        replace_file(mask or place_in(folder, f"{stem_of(name)}.png"), data)
        proposals[name] = hashlib.sha256(data).hexdigest()
        return "proposed" if has_edge else "proposed without an edge"

    outcomes: Counter[Outcome] = Counter({"not labelled": len(labels.entries) - len(names)})
    before = dict(proposals)
    try:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            for outcome in pool.map(propose, names, located.image_files(), find_masks(folder, names)):
                outcomes[outcome] += 1
                on_image()
    except OSError as error:
        raise Refused(f"{error.filename}: {error.strerror}. Mend that, and try again.") from None
    finally:
        if proposals != before:
            write_proposals(folder, proposals)
    return outcomes


def read_proposals(folder: Path) -> dict[str, str]:
    """By image, its proposal's hash. Where that is lost, every mask counts as corrected."""
    try:
        return msgspec.json.decode((folder / _MEMORY).read_bytes(), type=dict[str, str])
    except (OSError, msgspec.DecodeError):
        return {}


def write_proposals(folder: Path, proposals: dict[str, str]) -> None:
    replace_file(folder / _MEMORY, msgspec.json.encode(proposals, order="sorted"))


def is_proposal(mask: Path, proposed: str | None) -> bool:
    return proposed is not None and hashlib.sha256(mask.read_bytes()).hexdigest() == proposed


def _proposal(labels: TorsoFile, name: str, file: Path, settings: Thresholding) -> tuple[bytes, bool]:
    picture, image = open_picture(file), as_record(labels.entries[name], ImageRecord, name)
    if picture.size != (image.width, image.height):
        raise Refused(f"{file} has not the size that {labels.path.name} gives it. Correct one of the two.")
    edges, covered = [], []
    for annotation, _ in annotations_of(name, labels.entries[name]):
        if not annotation.in_image or geometry_of(annotation.kind) == "point":
            continue
        if annotation.kind not in UNSCORED_TYPES:
            outline = label_of(annotation, image, 0).outline
            x, y, across, down = outline.box
            covered.append(_area(annotation.kind, list(outline.polygon or [(x, y), (x + across, y + down)])))
            continue
        try:
            points = unscored_points(annotation)
        except Refused as refusal:
            raise Refused(f"{labels.path}: image {quoted(name)}: {refusal}") from None
        if annotation.kind == FIELD_EDGE:
            edges.append(points)
        else:
            covered.append(_area(annotation.kind, points))
    mask = propose_mask(np.asarray(picture.convert("RGB")), edges, covered, settings)
    return cv2.imencode(".png", cv2.cvtColor(mask, cv2.COLOR_GRAY2BGR))[1].tobytes(), bool(edges)


def _area(kind: str, points: list[Point]) -> list[Point]:
    """Two corners stand for a box, or for a ball's ellipse."""
    if len(points) != 2:
        return points
    (left, top), (right, bottom) = points
    if geometry_of(kind) != "ellipse":
        return [(left, top), (right, top), (right, bottom), (left, bottom)]
    angles = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    xs, ys = (
        np.interp(np.cos(angles), (-1, 1), (left, right)),
        np.interp(np.sin(angles), (-1, 1), (top, bottom)),
    )
    return list(zip(xs.tolist(), ys.tolist(), strict=True))
