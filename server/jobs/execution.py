"""Does a claimed job."""

import contextlib
import traceback

from server.database import Db
from server.jobs import claims
from server.jobs.claims import Claim, LeaseLost
from server.submissions import scoring


def execute(db: Db, claim: Claim) -> None:
    with contextlib.suppress(LeaseLost):
        try:
            scoring.evaluate(db, claim)
        except LeaseLost:
            raise
        except Exception:
            claims.report_fault(db, claim, traceback.format_exc())
