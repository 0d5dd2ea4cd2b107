"""A qualification that is ready for its report, and small records for the decision."""

from datetime import UTC, datetime, timedelta

import pypdfium2

from evaluator.budget.profiles import Profile
from evaluator.budget.verdict import Measurement, judge_budget
from server.competition.services import find_phase
from server.leaderboard import finals
from server.reports.decision import Contender
from server.reports.document import Entry, Terms, Threshold
from tests.support.command import torsobench
from tests.support.live import environment_of
from tests.support.server import DEFAULT_RULES

CLOSES = datetime(2031, 2, 10, tzinfo=UTC)
TIMED = DEFAULT_RULES + f'closes = {CLOSES.isoformat()}\nclasses = ["ball", "robot"]\n'
QUALIFYING = TIMED + 'accepts = ["predictions"]\nqualify = { top = 2, at_least = { "Ball.AP50" = 0.4 } }\n'
WITH_BUDGET = TIMED + 'profile = "nao-v6"\nqualify = { top = 2 }\n'
REPORT = "/api/v1/phases/main/report"
RULINGS = "/organizer/phases/main/rulings"
PROFILE = Profile(mflop=100, ms=20, probe_ms=1)


def close_and_reveal(cup, travel):
    """Browsers sign in after this, since their sessions do not outlast the leap in time."""
    travel(CLOSES + timedelta(hours=1))
    with cup.site.db() as db:
        finals.reveal(db, find_phase(db, "main"), "a test")


def report_command(cup, *arguments):
    return torsobench("report", "main", *arguments, env=environment_of(cup.site.settings))


def decisions(report):
    return {team["team"]: team["qualified"] for team in report["teams"]}


def team_in(report, name):
    return next(team for team in report["teams"] if team["team"] == name)


def pdf_text(data):
    with pypdfium2.PdfDocument(data) as document:
        return "\n".join(page.get_textpage().get_text_range() for page in document)


def terms(*, ball=None, top=None, budget=False, onnx_only=False, decides=True):
    return Terms(
        unit="image",
        track="Object detection",
        metrics={"ap50": "AP50"},
        rank_by="ap50",
        classes=("ball",),
        where={},
        accepts=("onnx",),
        closes=None,
        decides=decides,
        thresholds=() if ball is None else (Threshold(class_name="ball", metric="ap50", at_least=ball),),
        top=top,
        profile="test" if budget else None,
        limits=judge_budget(None, PROFILE, onnx_only=False).limits if budget else None,
        flops_decide=onnx_only,
    )


def contender(name, mean=0.5, ball=0.5, *, interval=None, ms=None, flops=1000, onnx_only=False, **more):
    """Without `ms` it sent a prediction file. The robot is as fast as the server."""
    measurement = ms and Measurement(
        frames=1,
        median_ms=ms,
        p95_ms=ms,
        probe_before_ms=1,
        probe_after_ms=1,
        flops=flops,
        flops_basis="counted",
    )
    entry = Entry(
        submission=1,
        kind="onnx" if ms else "predictions",
        received_at=CLOSES,
        file_hash="0",
        predictions_hash="0",
        summary={"ap50": mean},
        intervals={},
        classes={"ball": {"ap50": ball, "intervals": {"ap50": interval}}},
        budget=judge_budget(measurement, PROFILE, onnx_only=onnx_only),
    )
    time_verdict = judge_budget(measurement, PROFILE, onnx_only=False).verdict
    return Contender(name, int.from_bytes(name.encode()), entry, time_verdict, **more)


def within(width):
    """Paired intervals that reach this far on either side of the difference."""

    def paired(a, b):
        difference = a.entry.score("ap50") - b.entry.score("ap50")
        return difference - width, difference + width

    return paired
