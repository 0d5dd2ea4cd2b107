"""Model entries with made-up measurements, for tests of what comes after the sandbox."""

import hashlib
import json

from evaluator.budget.verdict import Measurement
from server.jobs import claims
from server.submissions import lifecycle
from server.submissions.models import Run, Submission

ONNX_START = b"\x08\x08\x12"


def submit_measured(team, predictions, phase="main", *, p95_ms, flops, log="", **facts):
    """Uploads what looks like ONNX, and finishes its run as a worker would. nao-v6 is 10 times slower."""
    answers = json.dumps(predictions).encode()
    mark = hashlib.sha256(answers + repr((p95_ms, flops)).encode()).digest()
    response = team.upload(ONNX_START + mark, phase, name="model.onnx")
    assert response.status_code == 202, response.text
    site = team.cup.site
    with site.db() as db:
        submission = db.get_one(Submission, response.json["id"])
        probe_ms = submission.phase.profile.robot_probe_ms / 10 if submission.phase.profile else 1
        usual = {
            "frames": 100,
            "flops_basis": "counted",
            "probe_before_ms": probe_ms,
            "probe_after_ms": probe_ms,
        }
        claim = claims.claim_next(db, [submission.run.queue], "a test")
        with claims.holding(db, claim):
            run = db.get_one(Run, claim.job_id)
            run.predictions_hash, run.practice_log = site.files.keep_bytes(answers).hash, log
            run.measurement = Measurement(median_ms=p95_ms * 0.8, p95_ms=p95_ms, flops=flops, **usual | facts)
            lifecycle.run_finished(db, run)
    team.cup.work()
    return team.submission(response.json["id"])
