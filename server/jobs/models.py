from datetime import datetime
from typing import TYPE_CHECKING, Literal

from sqlalchemy import ForeignKey, Index, Text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from server import clock
from server.columns import Record

if TYPE_CHECKING:
    from server.submissions.models import Submission

JobState = Literal["queued", "running", "done", "failed", "cancelled"]
UNFINISHED: tuple[JobState, ...] = ("queued", "running")

PREDICTIONS_QUEUE = "predictions"


def models_queue(profile_name: str | None) -> str:
    return f"models:{profile_name or ''}"


class Job(Record):
    """What a Run and an Evaluation share: a worker claims it, and holds it by a lease."""

    __tablename__ = "jobs"
    __table_args__ = (Index(None, "state", "queue"),)
    __mapper_args__ = {"polymorphic_on": "kind", "polymorphic_abstract": True}  # noqa: RUF012

    id: Mapped[int] = mapped_column(primary_key=True)
    kind: Mapped[str]
    submission_id: Mapped[int] = mapped_column(ForeignKey("submissions.id"), index=True)
    queue: Mapped[str]
    is_rescore: Mapped[bool] = mapped_column(default=False)
    state: Mapped[JobState] = mapped_column(Text, default="queued")
    attempt: Mapped[int] = mapped_column(default=0)
    """Grows with each claim. Only the worker that holds the latest number may write a result."""
    faults: Mapped[int] = mapped_column(default=0)
    worker: Mapped[str | None]
    lease_until: Mapped[datetime | None]
    queued_at: Mapped[datetime] = mapped_column(default=lambda: clock.now())
    not_before: Mapped[datetime | None]
    started_at: Mapped[datetime | None]
    ended_at: Mapped[datetime | None]
    log: Mapped[str] = mapped_column(default="", deferred=True)
    """For organizers alone."""

    submission: Mapped["Submission"] = relationship(back_populates="jobs")

    def note(self, text: str) -> None:
        self.log += f"{clock.spell(clock.now())}  {text}\n".replace("\0", "")
