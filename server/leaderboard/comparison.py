"""Two entries of a phase side by side, with the intervals of their differences."""

from collections.abc import Iterable

import msgspec

from server.accounts.viewer import Viewer
from server.competition.models import Phase
from server.database import Db
from server.errors import NotFound
from server.leaderboard import entries
from server.leaderboard.board import Row, Standing, difference, load_standings, standings
from server.leaderboard.ranking import Candidate
from server.submissions.models import Part


class Difference(msgspec.Struct, frozen=True):
    value: float | None
    """a's score less b's."""
    interval: tuple[float, float] | None
    """95%, from the resamples that both entries share. If it holds 0, they cannot be told apart."""


class Comparison(msgspec.Struct, frozen=True, kw_only=True):
    phase: str
    part: Part
    a: Row
    b: Row
    summary: dict[str, Difference]
    classes: dict[str, dict[str, Difference]]

    def of(self, metric: str, class_name: str | None = None) -> Difference:
        return (self.classes[class_name] if class_name else self.summary)[metric]


def on_boards(db: Db, phase: Phase, part: Part) -> set[int | None]:
    """The submissions that a part's board shows, with its filter or without."""
    filters = {False, phase.profile is not None}
    return {
        standing.row.submission
        for fits_only in filters
        for standing in standings(db, phase, part, fits_only=fits_only)
    }


def visible_entries(db: Db, phase: Phase, part: Part, viewer: Viewer) -> dict[int, Candidate]:
    """By submission: the viewer's own entries and the board's. `part` must be one that the viewer may see."""
    shown = on_boards(db, phase, part)
    scored = db.site.cache.get(
        ("candidates", phase.id), phase.revision, lambda: entries.candidates(db, phase)
    )
    return {
        entry.submission_id: entry
        for entry in scored
        if entry.submission_id in shown or viewer.may_see(entry.team_id)
    }


def compare(db: Db, phase: Phase, part: Part, viewer: Viewer, a_id: int, b_id: int) -> Comparison:
    a, b = _load(db, phase, part, viewer, (a_id, b_id))

    def differences(class_name: str | None) -> dict[str, Difference]:
        return {metric.key: _difference(a, b, metric.key, class_name) for metric in phase.track.metrics}

    return Comparison(
        phase=phase.slug,
        part=part,
        a=a.row,
        b=b.row,
        summary=differences(None),
        classes={name: differences(name) for name in phase.shown_round.basis.classes},
    )


def _load(db: Db, phase: Phase, part: Part, viewer: Viewer, ids: Iterable[int]) -> Iterable[Standing]:
    visible = visible_entries(db, phase, part, viewer)
    for number in ids:
        found = load_standings(db, phase, part, [visible[number]]) if number in visible else []
        if not found:
            raise NotFound(
                f"Submission {number} is neither on the {part} board of phase {phase.slug} "
                "nor one of your scored entries to it."
            )
        yield found[0]


def _difference(a: Standing, b: Standing, metric: str, class_name: str | None) -> Difference:
    first, second = a.row.score(metric, class_name), b.row.score(metric, class_name)
    value = None if first is None or second is None else first - second
    return Difference(value, difference(a, b, metric, class_name))
