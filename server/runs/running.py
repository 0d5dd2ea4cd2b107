"""A Run: the practice on open frames, then the timed run on the phase's own."""

import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from evaluator.budget.profiles import Profile
from evaluator.errors import Refused
from evaluator.sandbox.failures import ModelFailed, SandboxUnavailable
from evaluator.sandbox.model import Model
from evaluator.sandbox.model_side import Frames
from evaluator.sandbox.sandbox import Sandbox
from evaluator.sandbox.settings import Settings
from server.competition import loaded
from server.competition.models import Phase
from server.database import Db
from server.jobs import claims
from server.jobs.claims import Claim
from server.submissions import lifecycle
from server.submissions.models import Run, Submission


@dataclass(frozen=True)
class Order:
    """All that a run needs, so that it holds no connection to the database."""

    file: Path
    name: str
    practice: Frames
    frames: Frames
    profile: Profile | None
    key: bytes
    onnx_only: bool
    hidden: bool
    unit: str

    @classmethod
    def of(cls, db: Db, submission: Submission) -> Self:
        phase = submission.phase
        # The latest round, since its predictions must also serve a re-score that is under way.
        round_ = phase.rounds[-1]
        version = loaded.load(db, round_.version)
        rows = np.flatnonzero(version.selected(round_.basis)).tolist()
        return cls(
            file=db.site.files.existing(submission.file_hash),
            name=submission.file_name,
            practice=_practice_frames(db, phase, version),
            frames=phase.track.models.frames(version.split, version.image_files).only(rows),
            profile=phase.profile,
            key=phase.split.key,
            onnx_only=phase.rules.onnx_only,
            hidden=version.catalogue.hidden,
            unit=phase.track.unit,
        )


def _practice_frames(db: Db, phase: Phase, version: loaded.LoadedVersion) -> Frames:
    if phase.practice_version:
        practice = loaded.load(db, phase.practice_version)
        if all(practice.image_files):
            return phase.track.models.frames(practice.split, practice.image_files)
    return phase.track.models.practice_frames(version.split)


def why_no_models() -> str | None:
    """None once every limit of the sandbox has been seen to hold on this machine."""
    try:
        Sandbox.proven(Settings.from_environment())
    except SandboxUnavailable as error:
        return str(error)
    return None


def execute_run(db: Db, claim: Claim) -> None:
    """Any exception that leaves here is a fault of ours, and the job is tried again."""
    run = db.get_one(Run, claim.job_id)
    try:
        order = Order.of(db, run.submission)
    except Refused as refusal:
        with claims.holding(db, claim):
            run.note(str(refusal))
            lifecycle.give_up(db, run, "The phase's images are not on the server. Tell the organizers.")
        return
    db.release()
    # Proven for each run: the engine may have been changed since the worker started.
    sandbox = Sandbox.proven(Settings.from_environment())
    with ExitStack() as prepared:
        try:
            model = prepared.enter_context(sandbox.prepare(order.file, order.name))
            log = model.practice(order.practice, order.profile)
        except Refused as refusal:
            with claims.holding(db, claim):
                lifecycle.reject(db, run, "bad_model", str(refusal))
        except ModelFailed as failure:
            _reject(db, claim, run, failure, "In the practice run")
        else:
            with claims.holding(db, claim):
                run.practice_log = _storable(log)
            _run_timed(db, claim, run, model, order)


def _run_timed(db: Db, claim: Claim, run: Run, model: Model, order: Order) -> None:
    with tempfile.TemporaryDirectory() as folder:
        try:
            result = model.run(
                order.frames,
                order.profile,
                Path(folder) / "predictions",
                key=order.key,
                onnx_only=order.onnx_only,
                hidden=order.hidden,
            )
        except ModelFailed as failure:
            if not order.hidden:
                _reject(db, claim, run, failure, f"On the phase's {order.unit}s")
                return
            message = f"On the hidden {order.unit}s: {failure}"
            with claims.holding(db, claim):
                lifecycle.fail_on_hidden_images(db, run, failure.category, message)
            return
        stored = db.site.files.keep_copy(result.predictions)
    with claims.holding(db, claim):
        run.predictions_hash, run.measurement = stored.hash, result.measurement
        if not result.steady:
            run.note("The machine was busy or changed its speed, so the estimate of time is less sure.")
        lifecycle.run_finished(db, run)


def _reject(db: Db, claim: Claim, run: Run, failure: ModelFailed, where: str) -> None:
    """The frames were open, so the team gets all that the model said."""
    with claims.holding(db, claim):
        run.practice_log = _storable(failure.log)
        lifecycle.reject(db, run, failure.category, _storable(f"{where}: {failure} {failure.detail}".strip()))


def _storable(text: str) -> str:
    return text.replace("\0", "\N{REPLACEMENT CHARACTER}")
