"""A submission's worst images, with its predictions and the labels. Few may see them."""

import threading
from collections import OrderedDict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from evaluator.predictions.listing import published_name
from evaluator.tracks.protocol import BLANK_CANVAS, Outcomes, Shape, Upload
from server.accounts.viewer import Viewer
from server.competition import loaded
from server.competition.loaded import LoadedVersion
from server.database import Db
from server.errors import NotFound
from server.submissions.models import Part, Submission
from server.submissions.scoring import Entry
from server.submissions.services import find_submission

PAGE_SIZE = 12
MAX_KEPT_ENTRIES = 8
MAX_KEPT_PREDICTIONS = 500_000


class Overlay(NamedTuple):
    row: int
    name: str
    width: int
    height: int
    has_file: bool | None
    """None where the split has no pictures."""
    part: Part | None
    """For organizers alone."""
    shapes: list[Shape]


class Worst(NamedTuple):
    overlays: list[Overlay]
    with_mistakes: int
    images: int


def may_browse(submission: Submission, viewer: Viewer) -> bool:
    phase = submission.phase
    is_released = phase.revealed_at is not None and submission.released_at is not None
    return (
        submission.status == "scored"
        and viewer.may_see(submission.team_id)
        and (viewer.is_organizer or phase.split.open_labels or is_released)
    )


def find_browsable(db: Db, submission_id: int, viewer: Viewer) -> Submission:
    submission = find_submission(db, submission_id, viewer)
    if not may_browse(submission, viewer):
        raise NotFound(
            f"Submission {submission_id} has no {submission.phase.track.unit}s to show. They come with a "
            "scored submission where the labels are open, or once the organizers have released them "
            "after the reveal."
        )
    return submission


def worst(db: Db, submission: Submission, viewer: Viewer, class_name: str | None, page: int) -> Worst:
    """A page of the images with mistakes, the worst first. Pages count from 1."""
    phase = submission.phase
    entry = Entry.of(db, submission, phase.shown_round)
    shows_parts = viewer.is_organizer and phase.has_private_part
    db.release()
    version, images = entry.version, entry.version.split.images
    classes = (class_name,) if class_name else entry.basis.classes
    outcomes, selected = _judged.get(entry), version.selected(entry.basis)
    mistakes = np.where(selected, outcomes.mistakes(classes), 0)
    rows = np.argsort(-mistakes, kind="stable")[: np.count_nonzero(mistakes > 0)].tolist()
    overlays = [
        Overlay(
            row,
            (images.paths or images.names)[row]
            if viewer.is_organizer
            else published_name(version.catalogue, row),
            int(images.widths[row]) or BLANK_CANVAS[0],
            int(images.heights[row]) or BLANK_CANVAS[1],
            version.image_files[row] is not None if images.has_picture(row) else None,
            ("public" if version.is_public[row] else "private") if shows_parts else None,
            outcomes.shapes(row, classes),
        )
        for row in rows[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]
    ]
    return Worst(overlays, len(rows), int(selected.sum()))


def image_file(db: Db, submission: Submission, row: int) -> Path:
    """Only of an image that the submission was scored on."""
    shown = submission.phase.shown_round
    version = loaded.load(db, shown.version)
    selected = version.selected(shown.basis)
    path = version.image_files[row] if row < len(selected) and selected[row] else None
    if path is None or not version.split.images.has_picture(row):
        raise NotFound(f"Submission {submission.id} has no such image.")
    return path


class _JudgedEntries:
    """The latest few, so that turning a page does not judge again. One is judged at a time."""

    def __init__(self) -> None:
        self._kept: OrderedDict[tuple[Upload, LoadedVersion], tuple[Outcomes, int]] = OrderedDict()
        self._turn = threading.Lock()

    def get(self, entry: Entry) -> Outcomes:
        key = entry.upload, entry.version
        with self._turn:
            if key not in self._kept:
                predictions = entry.read()
                self._make_room(len(predictions))
                self._kept[key] = entry.judge(predictions), len(predictions)
            self._kept.move_to_end(key)
            return self._kept[key][0]

    def _make_room(self, predictions: int) -> None:
        while self._kept and (
            len(self._kept) >= MAX_KEPT_ENTRIES
            or predictions + sum(count for _, count in self._kept.values()) > MAX_KEPT_PREDICTIONS
        ):
            self._kept.popitem(last=False)


_judged = _JudgedEntries()
