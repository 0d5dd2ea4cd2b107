"""What an operator sets in the environment. The rules of a competition are in competition.toml."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self


@dataclass(frozen=True)
class Settings:
    data_folder: Path
    database_url: str | None = None
    """None keeps a SQLite file in the data folder."""
    redis_url: str | None = None
    lease_seconds: float = 15

    @classmethod
    def from_environment(cls) -> Self:
        return cls(
            data_folder=Path(os.environ.get("TORSOBENCH_DATA") or "torsobench-data").expanduser().resolve(),
            database_url=os.environ.get("DATABASE_URL") or None,
            redis_url=os.environ.get("REDIS_URL") or None,
        )
