"""From the raw facts of a run to the answer: would it fit on the robot?"""

from typing import Literal, Self

import msgspec

from evaluator.budget.flop_count import format_flops
from evaluator.budget.profiles import Profile

Verdict = Literal["pass", "borderline", "fail", "unmeasured"]
FlopsBasis = Literal["counted", "declared"]

BORDERLINE_FACTOR = 3
"""How far off an estimate can be: different probes disagree on the slowdown by about this much."""
_DISTURBED = "The estimated time on the robot is far over the limit, but a busy machine may be the cause."


class Measurement(msgspec.Struct, frozen=True, kw_only=True):
    """What a run showed on the worker's machine. Times are per frame, less the transport's share."""

    frames: int
    median_ms: float
    p95_ms: float
    cpu_ms: float | None = None
    """The mean CPU time of all the model's processes, with what they did between frames."""
    transport_ms: float = 0.0
    """What was taken off."""
    cores: int = 1
    probe_before_ms: float
    probe_after_ms: float
    flops: int | None = None
    parameters: int | None = None
    flops_basis: FlopsBasis | None = None
    steady: bool = True
    """False if the machine's speed drifted or the core was shared, so that the times are less sure."""

    def at_best(self) -> Self:
        """The kindest reading of a disturbed run. Waiting for the core adds to the clock, not to CPU time."""
        probe = max(self.probe_before_ms, self.probe_after_ms)
        least = min(self.median_ms, self.cpu_ms / self.cores) if self.cpu_ms else self.median_ms
        return msgspec.structs.replace(
            self, probe_before_ms=probe, probe_after_ms=probe, p95_ms=least, steady=True
        )


class Limits(msgspec.Struct, frozen=True):
    flops: int
    ms: float | None
    cores: int
    memory_mb: int


class Budget(msgspec.Struct, frozen=True, kw_only=True):
    verdict: Verdict
    flops: int | None = None
    parameters: int | None = None
    flops_basis: FlopsBasis | None = None
    flops_over: bool = False
    median_ms: float | None = None
    p95_ms: float | None = None
    cpu_ms: float | None = None
    slowdown: float | None = None
    robot_ms: float | None = None
    robot_ms_basis: Literal["estimated", "timed on a robot"] | None = None
    limits: Limits | None = None
    """None where the phase has no profile."""
    reasons: tuple[str, ...] = ()
    """They quote limits and never a measured figure, so they are safe to show after a hidden run."""

    @property
    def stands(self) -> bool:
        """Whether it satisfies a budget. A borderline entry does, and is flagged."""
        return self.verdict in ("pass", "borderline")

    def coarse(self) -> Self:
        """What teams and the board get: a model could spell out hidden data in further digits."""
        times = ["median_ms", "p95_ms", "cpu_ms", "slowdown"]
        times += ["robot_ms"] if self.robot_ms_basis == "estimated" else []
        counts = ["flops", "parameters"] if self.flops_basis == "declared" else []
        known = {key: value for key in times + counts if (value := getattr(self, key)) is not None}
        rounded = {
            key: round(float(f"{value:.2g}"), 3 if key in times else None) for key, value in known.items()
        }
        return msgspec.structs.replace(self, **rounded)


def judge_budget(
    measurement: Measurement | None,
    profile: Profile | None,
    *,
    onnx_only: bool,
    robot_ms: float | None = None,
) -> Budget:
    """`measurement` is None for a prediction file. `robot_ms`, from a real robot, replaces the estimate."""
    limits = Limits(profile.flops, profile.ms, profile.cores, profile.memory_mb) if profile else None
    if measurement is None:
        reason = "A prediction file has no model to count or to time."
        return Budget(verdict="unmeasured", limits=limits, reasons=(reason,))
    facts = Budget(
        verdict="unmeasured",
        flops=measurement.flops,
        parameters=measurement.parameters,
        flops_basis=measurement.flops_basis,
        median_ms=measurement.median_ms,
        p95_ms=measurement.p95_ms,
        cpu_ms=measurement.cpu_ms,
        limits=limits,
        reasons=("There is no hardware profile to hold the model to.",),
    )
    if profile is None:
        return facts

    factor = slowdown(measurement, profile)
    estimated = robot_ms is None
    if robot_ms is None and factor is not None:
        robot_ms = charged_ms(measurement) * factor
    verdict, time_reason = _judge_time(robot_ms, profile.ms, estimated=estimated)
    if verdict == "fail" and estimated and _may_be_our_fault(measurement, profile):
        verdict, time_reason = "borderline", _DISTURBED
    flops_over = measurement.flops is not None and measurement.flops > profile.flops
    return msgspec.structs.replace(
        facts,
        verdict="fail" if flops_over and onnx_only else verdict,
        flops_over=flops_over,
        slowdown=factor,
        robot_ms=robot_ms,
        robot_ms_basis=None if robot_ms is None else "estimated" if estimated else "timed on a robot",
        reasons=(time_reason, _flops_reason(measurement, profile, over=flops_over, onnx_only=onnx_only)),
    )


def slowdown(measurement: Measurement, profile: Profile) -> float | None:
    """The probe's time on the robot over its time during the run."""
    if profile.robot_probe_ms is None:
        return None
    return profile.robot_probe_ms / ((measurement.probe_before_ms + measurement.probe_after_ms) / 2)


def charged_ms(measurement: Measurement) -> float:
    """Work that a model does between frames escapes the clock, but not its CPU time."""
    return max(measurement.p95_ms, (measurement.cpu_ms or 0) / measurement.cores)


def _may_be_our_fault(measurement: Measurement, profile: Profile) -> bool:
    return not measurement.steady and judge_budget(measurement.at_best(), profile, onnx_only=False).stands


def _judge_time(robot_ms: float | None, limit: float | None, *, estimated: bool) -> tuple[Verdict, str]:
    if limit is None or robot_ms is None:
        return "pass", "The profile sets no limit on time."
    subject = "The estimated time on the robot" if estimated else "The time taken on a real robot"
    if robot_ms <= limit:
        return "pass", f"{subject} is within the limit of {limit:g} ms."
    if not estimated:
        return "fail", f"{subject} is over the limit of {limit:g} ms."
    if robot_ms <= BORDERLINE_FACTOR * limit:
        return "borderline", f"{subject} is over the limit of {limit:g} ms, but the estimate is rough."
    return "fail", f"{subject} is more than {BORDERLINE_FACTOR} times the limit of {limit:g} ms."


def _flops_reason(measurement: Measurement, profile: Profile, *, over: bool, onnx_only: bool) -> str:
    if measurement.flops is None:
        return "The model declares no FLOPs."
    position = "over" if over else "within"
    reason = f"The {measurement.flops_basis} FLOPs are {position} the limit of {format_flops(profile.flops)}"
    if over and not onnx_only:
        return f"{reason}. That fails an entry only in a phase that takes ONNX alone."
    return f"{reason}."
