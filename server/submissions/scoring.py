"""From stored predictions to a scorecard for each part."""

from dataclasses import dataclass
from typing import Self

import msgspec

from evaluator.errors import Refused
from evaluator.scorecard import plain_scores, summarise
from evaluator.scorecard_types import Scores
from evaluator.tracks.protocol import Outcomes, Predictions, Track, Upload
from server.competition import loaded
from server.competition.loaded import LoadedVersion
from server.competition.models import Basis, Round
from server.database import Db
from server.jobs import claims
from server.jobs.claims import Claim
from server.submissions import lifecycle
from server.submissions.models import Evaluation, Headline, Result, Submission


@dataclass(frozen=True)
class Entry:
    """All that it takes to judge a submission in a round, with no need of the database."""

    track: Track
    version: LoadedVersion
    basis: Basis
    upload: Upload

    @classmethod
    def of(cls, db: Db, submission: Submission, round_: Round) -> Self:
        return cls(
            submission.phase.track, loaded.load(db, round_.version), round_.basis, _upload(db, submission)
        )

    def read(self) -> Predictions:
        return self.track.read_predictions(self.upload, self.version.catalogue)

    def judge(self, predictions: Predictions) -> Outcomes:
        return self.track.judge(self.version.split, predictions, self.basis.rule_set)


def _upload(db: Db, submission: Submission) -> Upload:
    if run := submission.run:
        return Upload(db.site.files.existing(run.predictions_hash), "the model's answers", from_team=False)
    path = db.site.files.existing(submission.file_hash)
    return Upload(path, submission.file_name, submission.classes, from_team=submission.team_id is not None)


def evaluate(db: Db, claim: Claim) -> None:
    evaluation = db.get_one(Evaluation, claim.job_id)
    entry = Entry.of(db, evaluation.submission, evaluation.round)
    # What is said about a model's answers on hidden images could be made to spell those images out.
    is_secret = evaluation.submission.kind != "predictions" and entry.version.catalogue.hidden
    needs_floors = evaluation.round.floors is None
    db.release()
    try:
        predictions = entry.read()
    except Refused as refusal:
        with claims.holding(db, claim) as job:
            if is_secret:
                job.note(str(refusal))
                lifecycle.fail_on_hidden_images(db, job, "bad_answers", "The model's answers were not valid.")
            else:
                lifecycle.reject(db, job, "bad_file", str(refusal))
        return
    results = _results(entry, predictions, with_notices=not is_secret)
    floors = _floors(entry) if needs_floors else None
    fingerprint = entry.track.fingerprint(predictions).astype("<u8").tobytes()
    with claims.holding(db, claim):
        evaluation.fingerprint = fingerprint
        for result in results:
            result.evaluation_id = evaluation.id
        db.add_all(results)
        evaluation.public_summary = next(row.headline.summary for row in results if row.part == "public")
        if floors:
            evaluation.round.floors = {part: summary for part, (summary, _) in floors.items()}
            evaluation.round.class_floors = {part: by_class for part, (_, by_class) in floors.items()}
        lifecycle.evaluation_finished(db, evaluation)


def _results(entry: Entry, predictions: Predictions, *, with_notices: bool) -> list[Result]:
    outcomes = entry.judge(predictions)
    results = []
    for part, mask in entry.version.parts(entry.basis).items():
        card, resamples = summarise(
            entry.track,
            entry.version.split,
            outcomes,
            mask,
            classes=entry.basis.classes,
            rules=entry.basis.rule_set,
            hidden=entry.version.catalogue.hidden,
            notices=predictions.notices if with_notices else (),
        )
        if part == "private":
            # Hints come from the public part alone.
            card["hints"] = []
        results.append(
            Result(
                part=part,
                headline=Headline(card["summary"], card["intervals"], card["classes"]),
                scorecard=msgspec.json.encode(card),
                resamples=resamples.to_bytes(),
            )
        )
    return results


def _floors(entry: Entry) -> dict[str, tuple[Scores, dict[str, Scores]]]:
    outcomes = entry.judge(entry.track.no_predictions())
    return {
        part: plain_scores(entry.track, entry.version.split, outcomes, mask, entry.basis.classes)
        for part, mask in entry.version.parts(entry.basis).items()
    }
