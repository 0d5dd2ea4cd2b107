"""How long and how fast to train. Apart from the loop, so that it can be named without PyTorch."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Plan:
    steps: int
    batch_size: int
    learning_rate: float
    """At its peak."""
    seed: int = 0
