"""Two entries of a phase side by side, with the intervals of their differences."""

import msgspec

from server.accounts.viewer import Viewer
from server.competition.models import Phase
from server.database import Db
from server.errors import NotFound
from server.leaderboard import entries
from server.leaderboard.board import Row, Standing, difference, load_standings, standings
from server.submissions.models import Part, Submission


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


def find_entry(db: Db, phase: Phase, part: Part, viewer: Viewer, submission_id: int) -> Standing | None:
    """A row of the part's board, with its filter or without, or one of the viewer's own entries."""
    submission = db.get(Submission, submission_id)
    if submission and viewer.may_see(submission.team_id):
        entry = entries.candidate(db, phase, submission_id)
        return next(iter(load_standings(db, phase, part, [entry] if entry else [])), None)
    for fits_only in {False, phase.profile is not None}:
        for standing in standings(db, phase, part, fits_only=fits_only):
            if standing.row.submission == submission_id:
                return standing
    return None


def compare(db: Db, phase: Phase, part: Part, viewer: Viewer, a_id: int, b_id: int) -> Comparison:
    """`part` must be one that the viewer may see."""
    a, b = (_require_entry(db, phase, part, viewer, number) for number in (a_id, b_id))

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


def _require_entry(db: Db, phase: Phase, part: Part, viewer: Viewer, submission_id: int) -> Standing:
    found = find_entry(db, phase, part, viewer, submission_id)
    if found is None:
        raise NotFound(
            f"Submission {submission_id} is neither on the {part} board of phase {phase.slug} "
            "nor one of your scored entries to it."
        )
    return found


def _difference(a: Standing, b: Standing, metric: str, class_name: str | None) -> Difference:
    first, second = a.row.score(metric, class_name), b.row.score(metric, class_name)
    value = None if first is None or second is None else first - second
    return Difference(value, difference(a, b, metric, class_name))
