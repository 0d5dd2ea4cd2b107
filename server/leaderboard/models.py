from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from server.columns import Record
from server.submissions.models import Submission


class FinalEntry(Record):
    """A team's own choice or, from the reveal on, the entry that stood for it then."""

    __tablename__ = "final_entries"

    phase_id: Mapped[int] = mapped_column(ForeignKey("phases.id"), primary_key=True)
    team_id: Mapped[int] = mapped_column(ForeignKey("teams.id"), primary_key=True)
    submission_id: Mapped[int] = mapped_column(ForeignKey("submissions.id"))
    is_chosen: Mapped[bool]

    submission: Mapped[Submission] = relationship()
