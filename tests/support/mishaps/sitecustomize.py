"""On PYTHONPATH, this makes a worker's scoring go wrong in the way that the uploaded file's name asks for."""

import os
import signal
import sys
import time
from pathlib import Path

if "server.jobs.lane_process" in sys.orig_argv:
    from server.jobs.models import Job
    from server.submissions import scoring

    evaluate = scoring.evaluate

    def evaluate_with_mishap(db, claim):
        mishap = db.get_one(Job, claim.job_id).submission.file_name
        db.release()
        ballast = b"x" * (700 << 20) if mishap == "hog" else b""  # noqa: F841
        if mishap == "crash":
            os.kill(os.getpid(), signal.SIGKILL)
        if mishap in ("hang", "hog") or (mishap == "hang-once" and claim.attempt == 1):
            Path(db.site.settings.data_folder, f"hanging-{claim.job_id}").write_text(str(os.getpid()))
            time.sleep(600)
        evaluate(db, claim)

    scoring.evaluate = evaluate_with_mishap
