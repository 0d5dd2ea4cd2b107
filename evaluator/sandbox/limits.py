"""What a model may use. The budget is judged afterwards: these limits only end a run."""

from dataclasses import dataclass

from evaluator.byte_sizes import GIGABYTE, MEGABYTE

ARCHIVE_BYTES = 4 * GIGABYTE
UNPACKED_BYTES = 16 * GIGABYTE


@dataclass(frozen=True, kw_only=True)
class RunLimits:
    memory_mb: int = 4096
    """A hardware profile replaces this."""
    processes: int = 128
    disk_mb: int = 64
    answer_bytes: int = 4 * MEGABYTE
    log_bytes: int = 64 * MEGABYTE
    startup_seconds: float = 120
    frame_seconds: float = 30
    total_seconds: float = 2 * 3600
