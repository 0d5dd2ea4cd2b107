from collections.abc import Iterable
from datetime import datetime
from typing import TYPE_CHECKING, ClassVar, Literal

from sqlalchemy import ForeignKey, Index, Text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from server import clock
from server.columns import Packed, Record

if TYPE_CHECKING:
    from server.submissions.models import Submission

JobState = Literal["queued", "running", "done", "failed", "cancelled"]
UNFINISHED: tuple[JobState, ...] = ("queued", "running")

PREDICTIONS_QUEUE = "predictions"
ALL_MODELS = "models:*"


def models_queue(profile_name: str | None) -> str:
    return f"models:{profile_name or ''}"


def serves(queues: Iterable[str], queue: str) -> bool:
    return any(own == queue or (own == ALL_MODELS and queue != PREDICTIONS_QUEUE) for own in queues)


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


class Worker(Record):
    """What a worker last said about itself."""

    __tablename__ = "workers"

    PROBING: ClassVar[str] = "It is still checking its sandbox."
    NO_NEED: ClassVar[str] = "It checks its sandbox as soon as a phase takes models."

    name: Mapped[str] = mapped_column(primary_key=True)
    queues: Mapped[list[str]] = mapped_column(Packed(list[str]))
    """Those that it was told to serve."""
    started_at: Mapped[datetime]
    seen_at: Mapped[datetime]
    model_lanes: Mapped[int]
    """How many models it can run at a time."""
    no_models_because: Mapped[str | None]
    """For organizers alone."""
