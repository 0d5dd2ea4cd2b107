"""The reason that an organizer gives for a decision."""

from server.errors import Denied

MAX_REASON_LENGTH = 2000


def require_reason(text: str) -> str:
    reason = " ".join(text.replace("\0", "").split())
    if not 0 < len(reason) <= MAX_REASON_LENGTH:
        raise Denied(422, "reason_needed", f"Give a reason of up to {MAX_REASON_LENGTH:,} characters.")
    return reason
