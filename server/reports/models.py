from datetime import datetime

from sqlalchemy import ForeignKey, Text, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from server.accounts.models import Team
from server.columns import Packed, Record
from server.competition.models import Round
from server.reports.document import Report, RulingKind


class Ruling(Record):
    """Triggers in the database refuse to change or delete one. A further ruling withdraws it."""

    __tablename__ = "rulings"

    id: Mapped[int] = mapped_column(primary_key=True)
    phase_id: Mapped[int] = mapped_column(ForeignKey("phases.id"), index=True)
    team_id: Mapped[int] = mapped_column(ForeignKey("teams.id"))
    kind: Mapped[RulingKind] = mapped_column(Text)
    reason: Mapped[str]
    at: Mapped[datetime]
    actor: Mapped[str]
    submission_id: Mapped[int | None] = mapped_column(ForeignKey("submissions.id"))
    robot_ms: Mapped[float | None]
    withdraws_id: Mapped[int | None] = mapped_column(ForeignKey("rulings.id"), unique=True)

    team: Mapped[Team] = relationship(lazy="joined")


class IssuedReport(Record):
    """Triggers in the database refuse to change or delete one."""

    __tablename__ = "reports"
    __table_args__ = (UniqueConstraint("phase_id", "number"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    phase_id: Mapped[int] = mapped_column(ForeignKey("phases.id"))
    number: Mapped[int]
    round_id: Mapped[int] = mapped_column(ForeignKey("rounds.id"))
    document: Mapped[Report] = mapped_column(Packed(Report))

    round: Mapped[Round] = relationship()
