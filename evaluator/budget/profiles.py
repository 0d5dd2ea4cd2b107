"""Hardware profiles: what a robot can spend on one frame."""

import math

import msgspec

PROBE_FLOPS = 11_206_656
"""The cost of the network that `evaluator.budget.calibration` times."""

_RANGES = {
    "mflop": (0.001, 1e9),
    "ms": (0.1, 60_000),
    "cores": (1, 64),
    "memory_mb": (128, 262_144),
    "gflops": (0.001, 1e6),
    "probe_ms": (0.001, 10_000),
}
_CAMERA_SIDES = range(16, 4097)


class Profile(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """A `[profiles.NAME]` table of competition.toml."""

    mflop: float
    """Millions of floating-point operations per frame."""
    ms: float | None = None
    """Milliseconds per frame on the robot, held at the 95th percentile. None leaves time out."""
    cores: int = 1
    memory_mb: int = 512
    camera: tuple[int, int] = (640, 480)
    """Width and height."""
    gflops: float | None = None
    """What one of the robot's cores sustains on small networks, in GFLOP/s."""
    probe_ms: float | None = None
    """The probe network's time on one core of a real robot. It takes the place of `gflops`."""

    def __post_init__(self) -> None:
        for key, (low, high) in _RANGES.items():
            value = getattr(self, key)
            if value is not None and not low <= value <= high:
                raise ValueError(f"`{key}` is {value}, but must be from {low:,} to {high:,.0f}")
        if any(side not in _CAMERA_SIDES for side in self.camera):
            raise ValueError(
                f"`camera` is [width, height], each from {_CAMERA_SIDES[0]} to {_CAMERA_SIDES[-1]} pixels"
            )
        if self.ms is not None and self.robot_probe_ms is None:
            raise ValueError(
                "`ms` needs the robot's speed: add `gflops` (what one core sustains) "
                "or `probe_ms` (the probe network's time on the robot)"
            )

    @property
    def flops(self) -> int:
        return round(self.mflop * 1e6)

    @property
    def robot_probe_ms(self) -> float | None:
        if self.probe_ms is None and self.gflops is not None:
            return PROBE_FLOPS / self.gflops / 1e6
        return self.probe_ms


BUILT_IN_PROFILES: dict[str, Profile] = {
    # Published small networks reach 2.4 to 4.9 GFLOP/s on one core of its Atom E3845.
    "nao-v6": Profile(mflop=100, ms=33.3, gflops=round(math.sqrt(2.4 * 4.9), 2)),
}
