from datetime import datetime
from typing import Any

from sqlalchemy.orm import Mapped, mapped_column

from server.columns import Record


class AuditEvent(Record):
    """Triggers in the database refuse to change or delete one."""

    __tablename__ = "audit_events"

    id: Mapped[int] = mapped_column(primary_key=True)
    at: Mapped[datetime]
    actor: Mapped[str]
    action: Mapped[str]
    subject: Mapped[str]
    details: Mapped[dict[str, Any]]
