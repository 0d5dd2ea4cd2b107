from datetime import datetime
from typing import Literal

import msgspec
from sqlalchemy import BigInteger, ForeignKey, Index, Text, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from evaluator.budget.verdict import Measurement
from evaluator.sandbox.kinds import Kind
from evaluator.scorecard_types import ClassScores, Intervals, Scores
from server.accounts.models import Team
from server.columns import Packed, Record
from server.competition.models import Phase, Round
from server.jobs.models import UNFINISHED, Job

Status = Literal["queued", "running", "scored", "rejected", "failed", "cancelled"]
Part = Literal["public", "private"]

OUR_FAULT = "server_fault"
"""The error code of a submission that failed through no fault of its team."""


class Submission(Record):
    """Who sent which file, and when, never changes. The fields from `status` on say how it fared."""

    __tablename__ = "submissions"
    __table_args__ = (Index(None, "phase_id", "team_id"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    phase_id: Mapped[int] = mapped_column(ForeignKey("phases.id"))
    team_id: Mapped[int | None] = mapped_column(ForeignKey("teams.id"), index=True)
    """None for a reference row, which has a `reference_name`."""
    reference_name: Mapped[str | None]
    reference_note: Mapped[str | None]
    kind: Mapped[Kind] = mapped_column(Text)
    file_name: Mapped[str]
    file_hash: Mapped[str] = mapped_column(index=True)
    file_size: Mapped[int] = mapped_column(BigInteger)
    classes: Mapped[str | None]
    received_at: Mapped[datetime]

    status: Mapped[Status] = mapped_column(Text, default="queued")
    error_code: Mapped[str | None]
    error_message: Mapped[str | None]
    ended_at: Mapped[datetime | None]
    is_charged: Mapped[bool] = mapped_column(default=True)
    """Whether it counts against the team's quota."""
    disqualified_for: Mapped[str | None]
    robot_ms: Mapped[float | None]
    """A time that organizers took on a real robot."""
    pruned_at: Mapped[datetime | None]
    released_at: Mapped[datetime | None]
    """When organizers let its team see its predictions over the hidden labels."""

    phase: Mapped[Phase] = relationship()
    team: Mapped[Team | None] = relationship(lazy="joined")
    jobs: Mapped[list[Job]] = relationship(back_populates="submission", order_by=Job.id)

    @property
    def entrant(self) -> str:
        return self.team.name if self.team else self.reference_name or ""

    @property
    def has_ended(self) -> bool:
        return self.status not in UNFINISHED

    @property
    def run(self) -> "Run | None":
        return next((job for job in self.jobs if isinstance(job, Run)), None)

    def evaluation_in(self, round_: Round) -> "Evaluation | None":
        return next(
            (job for job in self.jobs if isinstance(job, Evaluation) and job.round_id == round_.id), None
        )


class Run(Job):
    """A model's pass through the sandbox. Its predictions are kept, so a re-score never repeats it."""

    __tablename__ = "runs"
    __mapper_args__ = {"polymorphic_identity": "run"}  # noqa: RUF012

    id: Mapped[int] = mapped_column(ForeignKey("jobs.id"), primary_key=True)
    predictions_hash: Mapped[str | None]
    measurement: Mapped[Measurement | None] = mapped_column(Packed(Measurement))
    practice_log: Mapped[str | None] = mapped_column(deferred=True)
    """The one log that the team sees."""


class Evaluation(Job):
    """Stored predictions, scored in one round."""

    __tablename__ = "evaluations"
    __mapper_args__ = {"polymorphic_identity": "evaluation"}  # noqa: RUF012

    id: Mapped[int] = mapped_column(ForeignKey("jobs.id"), primary_key=True)
    round_id: Mapped[int] = mapped_column(ForeignKey("rounds.id"), index=True)
    public_summary: Mapped[Scores | None] = mapped_column(Packed(Scores))
    """Enough to pick each team's best entry without loading its results. None until it is done."""
    fingerprint: Mapped[bytes | None] = mapped_column(deferred=True)
    """The track's hashes of the predictions, 64 bits each and little-endian."""

    round: Mapped[Round] = relationship()


class Headline(msgspec.Struct, frozen=True):
    """The figures of a scorecard that a board shows."""

    summary: Scores
    intervals: Intervals
    classes: dict[str, ClassScores]


class Result(Record):
    """An evaluation's figures on one part."""

    __tablename__ = "results"
    __table_args__ = (UniqueConstraint("evaluation_id", "part"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    evaluation_id: Mapped[int] = mapped_column(ForeignKey("evaluations.id"))
    part: Mapped[Part] = mapped_column(Text)
    headline: Mapped[Headline] = mapped_column(Packed(Headline))
    scorecard: Mapped[bytes] = mapped_column(deferred=True)
    """JSON."""
    resamples: Mapped[bytes] = mapped_column(deferred=True)

    evaluation: Mapped[Evaluation] = relationship()
