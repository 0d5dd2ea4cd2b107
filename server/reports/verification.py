"""Checks a report against the stored files, with the track's second opinion on every score that it has."""

import statistics
from collections.abc import Iterator
from typing import NamedTuple

from evaluator.errors import Refused
from evaluator.scorecard_types import Scores
from server import files
from server.competition.models import Round
from server.database import Db
from server.reports.document import Entry, Report, TeamResult
from server.submissions import scoring
from server.submissions.models import Submission

TOLERANCE = 1e-9


class Finding(NamedTuple):
    subject: str
    differences: list[str]
    figures: int = 0
    """How many were recomputed."""
    metrics: frozenset[str] = frozenset()


def verify(db: Db, report: Report, round_: Round) -> Iterator[Finding]:
    """A finding for the labels, and then one for each entry."""
    damaged = list(_damage(db, "the labels", report.labels.file_hash, round_.version.labels_hash))
    yield Finding(f"Split {report.labels.split}", damaged)
    if not damaged:
        yield from (
            _verify_entry(db, report, round_, team, team.entry) for team in report.teams if team.entry
        )


def _verify_entry(db: Db, report: Report, round_: Round, team: TeamResult, entry: Entry) -> Finding:
    subject = f"{team.team}, submission {entry.submission}"
    submission = db.get_one(Submission, entry.submission)
    damaged = list(_damage(db, "the upload", entry.file_hash, submission.file_hash))
    if run := submission.run:
        damaged += _damage(db, "the model's predictions", entry.predictions_hash, run.predictions_hash)
    if damaged:
        return Finding(subject, damaged)
    stored = scoring.Entry.of(db, submission, round_)
    db.release()
    try:
        predictions = stored.read()
    except Refused as refusal:
        return Finding(subject, [f"its predictions cannot be read: {refusal}"])
    mask = stored.version.parts(stored.basis)[report.labels.part]
    opinion = stored.track.second_opinion(stored.version.split, predictions, mask)
    recomputed = _with_means({name: opinion.get(name, {}) for name in report.rules.classes})
    if not recomputed:
        return Finding(subject, ["its track has no second opinion, so nothing was recomputed"])
    claimed = [(key, entry.score(*key)) for key in recomputed]
    claimed += [
        ((check.metric, check.class_name), check.value)
        for check in team.checks
        if check.rule == "threshold" and check.metric
    ]
    differences = [
        f"{key[1] or 'mean'} {key[0]} is {value} in the report, but {recomputed[key]} when recomputed"
        for key, value in dict.fromkeys(claimed)
        if key in recomputed and not _agree(value, recomputed[key])
    ]
    return Finding(subject, differences, len(recomputed), frozenset(metric for metric, _ in recomputed))


def _with_means(by_class: dict[str, Scores]) -> dict[tuple[str, str | None], float | None]:
    """By metric and class."""
    figures: dict[tuple[str, str | None], float | None] = {
        (metric, name): value for name, scores in by_class.items() for metric, value in scores.items()
    }
    for metric in dict.fromkeys(metric for metric, _ in figures):
        known = [value for scores in by_class.values() if (value := scores.get(metric)) is not None]
        figures[metric, None] = statistics.fmean(known) if known else None
    return figures


def _agree(first: float | None, second: float | None) -> bool:
    return first == second if first is None or second is None else abs(first - second) <= TOLERANCE


def _damage(db: Db, what: str, reported: str, recorded: str | None) -> Iterator[str]:
    path = db.site.files.path(reported)
    if reported != recorded:
        yield f"the hash of {what} is {reported} in the report, but {recorded} in the database"
    elif not path.is_file():
        yield f"the file of {what} is missing: {path}"
    elif files.describe(path).hash != reported:
        yield f"the file of {what} no longer has its hash: {path}"
