"""The organizers' rulings on a team. None is ever changed: withdrawing one is a further ruling."""

from collections.abc import Iterable
from typing import Literal

from sqlalchemy import select

from evaluator.text import quoted
from server import clock
from server.accounts.models import Team
from server.audit import services as audit
from server.competition.models import Phase
from server.database import Db
from server.errors import Denied, NotFound
from server.reasons import require_reason
from server.reports.document import RulingOut
from server.reports.models import Ruling
from server.submissions.models import Submission

MAX_ROBOT_MS = 600_000

_ACTIONS = {
    "waiver": "granted a waiver",
    "exclusion": "excluded a team",
    "robot_time": "recorded a time on a robot",
    "withdrawal": "withdrew a ruling",
}


def rulings_of(db: Db, phase: Phase) -> list[RulingOut]:
    """The oldest first, with the withdrawn ones."""
    rulings = list(db.scalars(select(Ruling).where(Ruling.phase_id == phase.id).order_by(Ruling.id)))
    withdrawals = {ruling.withdraws_id: ruling.id for ruling in rulings}
    return [
        RulingOut(
            id=ruling.id,
            team=ruling.team.name,
            kind=ruling.kind,
            reason=ruling.reason,
            at=ruling.at,
            by=ruling.actor,
            submission=ruling.submission_id,
            robot_ms=ruling.robot_ms,
            withdraws=ruling.withdraws_id,
            withdrawn_by=withdrawals.get(ruling.id),
        )
        for ruling in rulings
    ]


def in_force(rulings: Iterable[RulingOut]) -> list[RulingOut]:
    return [ruling for ruling in rulings if ruling.kind != "withdrawal" and ruling.withdrawn_by is None]


def takes_robot_times(phase: Phase) -> bool:
    return phase.profile is not None and phase.profile.ms is not None


def overrule(
    db: Db, phase: Phase, team: Team, kind: Literal["waiver", "exclusion"], reason: str, actor: str
) -> None:
    reason = require_reason(reason)
    with db.writing():
        if phase.rules.qualify is None:
            message = f"Phase {phase.slug} decides no qualification. Give it `qualify` in competition.toml."
            raise Denied(409, "no_qualification", message)
        _require_none_in_force(db, phase, team, None)
        _add(db, phase, Ruling(team=team, kind=kind, reason=reason, actor=actor))


def record_robot_time(db: Db, phase: Phase, submission_id: int, ms: float, reason: str, actor: str) -> None:
    """It takes the place of the estimate."""
    reason = require_reason(reason)
    if not 0 < ms <= MAX_ROBOT_MS:
        raise Denied(422, "bad_time", f"Give the time per frame in ms, above 0 and up to {MAX_ROBOT_MS:,}.")
    with db.writing():
        if not takes_robot_times(phase):
            raise Denied(409, "no_time_limit", f"Phase {phase.slug} sets no limit on time.")
        submission = db.get(Submission, submission_id)
        if submission is None or submission.phase_id != phase.id or submission.team is None:
            raise NotFound(f"No team has a submission {submission_id} in phase {phase.slug}.")
        if submission.status != "scored" or submission.run is None:
            raise Denied(409, "not_a_model", f"Submission {submission_id} is not a model that was scored.")
        _require_none_in_force(db, phase, submission.team, submission_id)
        submission.robot_ms = ms
        ruling = Ruling(team=submission.team, kind="robot_time", reason=reason, actor=actor)
        ruling.submission_id, ruling.robot_ms = submission_id, ms
        _add(db, phase, ruling)


def withdraw(db: Db, phase: Phase, ruling_id: int, reason: str, actor: str) -> None:
    reason = require_reason(reason)
    with db.writing():
        if ruling_id not in {ruling.id for ruling in in_force(rulings_of(db, phase))}:
            raise Denied(409, "not_in_force", f"No ruling {ruling_id} is in force in phase {phase.slug}.")
        earlier = db.get_one(Ruling, ruling_id)
        if earlier.submission_id:
            db.get_one(Submission, earlier.submission_id).robot_ms = None
        ruling = Ruling(
            team=earlier.team, kind="withdrawal", reason=reason, actor=actor, withdraws_id=ruling_id
        )
        _add(db, phase, ruling)


def _require_none_in_force(db: Db, phase: Phase, team: Team, submission_id: int | None) -> None:
    for ruling in in_force(rulings_of(db, phase)):
        if (ruling.team, ruling.submission) == (team.name, submission_id):
            subject = f"submission {submission_id}" if submission_id else f"team {quoted(team.name)}"
            raise Denied(409, "already_ruled", f"Ruling {ruling.id} on {subject} stands. Withdraw it first.")


def _add(db: Db, phase: Phase, ruling: Ruling) -> None:
    ruling.phase_id, ruling.at = phase.id, clock.now()
    db.add(ruling)
    db.flush()
    phase.touch()
    details = {
        "ruling": ruling.id,
        "team": ruling.team.name,
        "submission": ruling.submission_id,
        "robot_ms": ruling.robot_ms,
        "withdraws": ruling.withdraws_id,
        "reason": ruling.reason,
    }
    given = {key: value for key, value in details.items() if value is not None}
    audit.record(db, ruling.actor, _ACTIONS[ruling.kind], phase.slug, **given)
