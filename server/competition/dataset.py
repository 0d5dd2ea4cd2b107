"""A phase's images and labels in figures. Of a hidden split they are for organizers alone."""

from typing import NamedTuple

from flask import Blueprint, render_template

from evaluator.disclosure import MIN_GROUP
from evaluator.splits.statistics import PER_IMAGE, Statistics, class_statistics, statistics_of
from server.accounts.access import organizer_required
from server.competition import loaded
from server.competition.models import Phase
from server.competition.services import find_phase
from server.database import Db
from server.web import db
from templates import heatmaps

pages = Blueprint("dataset", __name__)


class Heatmap(NamedTuple):
    url: str
    highest: float


class Dataset(NamedTuple):
    statistics: Statistics
    heatmaps: dict[str, Heatmap]
    part_images: dict[str, int]
    part_labels: dict[str, dict[str, int]]
    """By part and class. Empty for a split in one part."""


@pages.get("/phases/<slug>/dataset")
def show(slug: str) -> str:
    phase = find_phase(db(), slug)
    return _page(phase) if phase.split.open_labels else organizer_required(_page)(phase)


def _page(phase: Phase) -> str:
    shown, split = phase.shown_round, phase.split
    key = "dataset", shown.version_id, repr(shown.basis), split.public_fraction, split.open_labels
    return render_template(
        "competition/dataset.html",
        phase=phase,
        dataset=db().site.cache.get(key, 0, lambda: _dataset(db(), phase)),
        per_image=PER_IMAGE,
        ramp=heatmaps.heatmap_url(heatmaps.RAMP),
        few=MIN_GROUP,
    )


def _dataset(db: Db, phase: Phase) -> Dataset:
    basis, version = phase.shown_round.basis, loaded.load(db, phase.shown_round.version)
    statistics = statistics_of(phase.track, version.split, version.selected(basis))
    classes = {name: own for name, own in statistics["classes"].items() if name in basis.classes}
    statistics.update({"classes": classes, "labels": sum(own["labels"] for own in classes.values())})
    # Even once the labels are open, nothing may tell a team which part an image is in.
    parts = version.parts(basis) if phase.has_private_part and not phase.split.open_labels else {}
    return Dataset(
        statistics,
        {
            name: Heatmap(heatmaps.heatmap_url(density), heatmaps.highest(density))
            for name, own in classes.items()
            if (density := own["density"])
        },
        {part: int(mask.sum()) for part, mask in parts.items()},
        {
            part: {
                name: own["labels"]
                for name, own in class_statistics(phase.track, version.split, mask).items()
            }
            for part, mask in parts.items()
        },
    )
