from server import clock
from server.audit.models import AuditEvent
from server.database import Db

COMMAND_LINE = "command line"
"""The actor of what is done with `torsobench admin`."""


def record(db: Db, actor: str, action: str, subject: str, **details: object) -> None:
    """Call it in the transaction of the act itself, so that there is never one without the other."""
    db.add(AuditEvent(at=clock.now(), actor=actor, action=action, subject=subject, details=details))
