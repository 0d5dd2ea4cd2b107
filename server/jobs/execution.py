"""Does a claimed job."""

import contextlib
import logging
import traceback

from evaluator.sandbox.failures import SandboxUnavailable
from server.database import Db
from server.jobs import claims
from server.jobs.claims import Claim, LeaseLost
from server.jobs.models import Job
from server.submissions import scoring
from server.submissions.models import Run

log = logging.getLogger(__name__)


def execute(db: Db, claim: Claim) -> None:
    """Raises SandboxUnavailable if this machine can no longer run models."""
    with contextlib.suppress(LeaseLost):
        try:
            if isinstance(db.get_one(Job, claim.job_id), Run):
                from server.runs.running import execute_run

                execute_run(db, claim)
            else:
                scoring.evaluate(db, claim)
        except (LeaseLost, SandboxUnavailable):
            raise
        except Exception:
            log.exception("A job met a fault.", extra={"fields": claim._asdict()})
            claims.report_fault(db, claim, traceback.format_exc())
