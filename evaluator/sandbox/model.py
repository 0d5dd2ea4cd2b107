"""A submission that is ready to run: its practice run, and its timed run."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from evaluator.budget import calibration
from evaluator.budget.profiles import Profile
from evaluator.budget.verdict import Budget, Measurement, judge_budget
from evaluator.byte_sizes import MEGABYTE
from evaluator.sandbox.conversation import Progress, Start, Transcript, converse, shuffled
from evaluator.sandbox.counting import Count, Declared, declared_cost
from evaluator.sandbox.failures import ModelFailed
from evaluator.sandbox.model_side import Frames
from evaluator.sandbox.processes import Launch
from evaluator.sandbox.settings import Settings
from evaluator.sandbox.transport import transport_seconds
from evaluator.sandbox.workspaces import hold_cores, share_taken_by_others

PRACTICE_FRAMES = 8
ATTEMPTS = 3
_SHORTEST_MS = 0.001
_MOST_TAKEN_SHARE = 0.1
_RUNNER_MB = 128
_BYTES_PER_LOADED_WEIGHT = 20
"""While a graph loads, Python and onnxruntime hold several copies of its weights. A robot would not."""
_MOST_ALLOWANCE_MB = 4096


class RunResult(NamedTuple):
    predictions: Path
    measurement: Measurement
    budget: Budget
    """Exact. Teams and the board get `budget.coarse()`."""
    log: str
    """Empty after a run on hidden frames."""

    @property
    def steady(self) -> bool:
        return self.measurement.steady


class _Attempt(NamedTuple):
    transcript: Transcript
    measurement: Measurement
    taken_share: float
    """What other programs took of the core. That lengthens the slowest frames, but not the probe's median."""

    @property
    def disturbance(self) -> float:
        drift = np.log(self.measurement.probe_after_ms / self.measurement.probe_before_ms)
        return abs(float(drift)) + self.taken_share

    @property
    def drifted(self) -> bool:
        return calibration.drifted(self.measurement.probe_before_ms, self.measurement.probe_after_ms)

    def deserves_repeat(self, profile: Profile | None) -> bool:
        """Not where the verdict is beyond doubt: a large model's run takes an hour."""
        if self.measurement.steady or profile is None or profile.ms is None:
            return False
        verdict = judge_budget(self.measurement, profile, onnx_only=False).verdict
        return verdict == "borderline" or (verdict == "pass" and self.drifted)


def _write(transcript: Transcript, predictions: Path) -> None:
    try:
        transcript.recorder.write(predictions)
    except ModelFailed as failure:
        raise ModelFailed(failure.category, failure.detail, transcript.log) from None


@dataclass(frozen=True, kw_only=True)
class Model:
    """Each run starts the model afresh, so nothing passes from one to the next."""

    settings: Settings
    workspace: Path
    start: Start
    start_idle_model: Start
    counted: Count | None
    """None for a container."""
    networks: Mapping[str, Count]
    """What a container ships under /models."""

    def practice(self, frames: Frames, profile: Profile | None) -> str:
        """Runs a few of these open frames and returns the log. A failure keeps its detail and its log."""
        frames = shuffled(frames, b"practice")
        frames = frames.only(frames.rows[:PRACTICE_FRAMES])
        with hold_cores(self.settings.folder, self.settings.cores, profile.cores if profile else 1) as cores:
            launch = self._launch(profile, cores)
            camera = profile.camera if profile else None
            transcript = converse(self.start, self.workspace, launch, frames, camera=camera)
        _write(transcript, self.workspace / "practice-predictions")
        return self._log(transcript)

    def run(
        self,
        frames: Frames,
        profile: Profile | None,
        predictions: Path,
        *,
        key: bytes,
        onnx_only: bool,
        hidden: bool = True,
        progress: Progress = lambda done, total: None,
        on_silence: Callable[[str], None] | None = None,
    ) -> RunResult:
        """Writes the file `predictions`. `key` fixes the order of the frames."""
        try:
            attempt = self._steadiest_attempt(shuffled(frames, key), profile, progress, on_silence)
            _write(attempt.transcript, predictions)
        except ModelFailed as failure:
            if not hidden:
                raise
            category = failure.category
        else:
            budget = judge_budget(attempt.measurement, profile, onnx_only=onnx_only)
            log = "" if hidden else self._log(attempt.transcript)
            return RunResult(predictions, attempt.measurement, budget, log)
        # Raised out here, it does not even keep the first failure as its context.
        raise ModelFailed(category)

    def _steadiest_attempt(
        self,
        frames: Frames,
        profile: Profile | None,
        progress: Progress,
        on_silence: Callable[[str], None] | None,
    ) -> _Attempt:
        with hold_cores(self.settings.folder, self.settings.cores, profile.cores if profile else 1) as cores:
            # An ONNX file's side of the protocol is ours, so there its silence only means work.
            launch = replace(self._launch(profile, cores), on_silence=None if self.counted else on_silence)
            best = self._attempt(launch, frames, profile, progress)
            for _ in range(ATTEMPTS - 1):
                if not best.deserves_repeat(profile):
                    break
                again = self._attempt(launch, frames, profile, progress)
                best = min(best, again, key=lambda one: (not one.measurement.steady, one.disturbance))
            return best

    def _attempt(
        self, launch: Launch, frames: Frames, profile: Profile | None, progress: Progress
    ) -> _Attempt:
        transport = transport_seconds(self.start_idle_model, self.workspace, launch)
        taken_before, before = share_taken_by_others(), calibration.time_probe(launch.cores[-1])
        camera = profile.camera if profile else None
        transcript = converse(
            self.start, self.workspace, launch, frames, camera=camera, progress=progress, count_cpu=True
        )
        after, taken_after = calibration.time_probe(launch.cores[-1]), share_taken_by_others()

        def net_ms(seconds: float) -> float:
            return max(_SHORTEST_MS, float(seconds - transport) * 1e3)

        taken = max(taken_before, taken_after)
        count, cpu = self._cost(transcript).cost, transcript.cpu_seconds
        median, p95 = np.percentile(transcript.seconds, [50, 95])
        measurement = Measurement(
            frames=len(frames.rows),
            median_ms=net_ms(median),
            p95_ms=net_ms(p95),
            cpu_ms=None if cpu is None else net_ms(cpu / len(frames.rows)),
            transport_ms=transport * 1e3,
            cores=len(launch.cores),
            probe_before_ms=before,
            probe_after_ms=after,
            flops=count.flops,
            parameters=count.parameters,
            flops_basis="counted" if self.counted else None if count.flops is None else "declared",
            steady=taken <= _MOST_TAKEN_SHARE and not calibration.drifted(before, after),
        )
        return _Attempt(transcript, measurement, taken)

    def _launch(self, profile: Profile | None, cores: list[int]) -> Launch:
        memory = profile.memory_mb if profile else self.settings.limits.memory_mb
        if self.counted:
            weights = (self.counted.parameters or 0) * _BYTES_PER_LOADED_WEIGHT // MEGABYTE
            memory += min(_RUNNER_MB + weights, _MOST_ALLOWANCE_MB)
        return Launch(replace(self.settings.limits, memory_mb=memory), cores)

    def _cost(self, transcript: Transcript) -> Declared:
        if self.counted or transcript.calls is None:
            return Declared(self.counted or Count())
        return declared_cost(self.networks, transcript.calls, len(transcript.seconds))

    def _log(self, transcript: Transcript) -> str:
        notice = self._cost(transcript).notice
        return f"{transcript.log}\n{notice}\n" if notice else transcript.log
