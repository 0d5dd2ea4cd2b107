"""What an operator sets in the environment. The rules of a competition are in competition.toml."""

import contextlib
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from sqlalchemy import make_url
from sqlalchemy.exc import ArgumentError

from evaluator.errors import Refused
from evaluator.text import quoted


@dataclass(frozen=True)
class Settings:
    data_folder: Path
    database_url: str | None = None
    """None keeps a SQLite file in the data folder."""
    redis_url: str | None = None
    lease_seconds: int = 15
    job_seconds: int = 120
    """For scoring one file."""
    job_memory_mb: int = 4096
    proxies: int = 0
    """How many proxies in front of the server add to the X-Forwarded headers."""
    public_url: str | None = None

    @property
    def address(self) -> str:
        """Where links that are made outside a request point."""
        return self.public_url or "http://127.0.0.1:8000"

    @property
    def beat_seconds(self) -> float:
        return self.lease_seconds / 5

    @classmethod
    def from_environment(cls) -> Self:
        return cls(
            data_folder=Path(os.environ.get("TORSOBENCH_DATA") or "torsobench-data").expanduser().resolve(),
            database_url=_database_url(),
            redis_url=_redis_url(),
            lease_seconds=_number("TORSOBENCH_LEASE_SECONDS", cls.lease_seconds, at_least=1),
            job_seconds=_number("TORSOBENCH_JOB_SECONDS", cls.job_seconds, at_least=1),
            job_memory_mb=_number("TORSOBENCH_JOB_MEMORY_MB", cls.job_memory_mb, at_least=256),
            proxies=_number("TORSOBENCH_PROXIES", cls.proxies, at_least=0),
            public_url=_public_url(),
        )


def _public_url() -> str | None:
    text = os.environ.get("TORSOBENCH_PUBLIC_URL", "").strip().lower().removesuffix("/")
    if text and not re.fullmatch(r"https?://[a-z0-9._:\[\]-]+", text):
        raise Refused("TORSOBENCH_PUBLIC_URL must look like https://vision.example.org, with no path.")
    return text or None


def _number(variable: str, default: int, *, at_least: int) -> int:
    text = os.environ.get(variable, "").strip() or str(default)
    if not text.isdecimal() or len(text) > 8 or int(text) < at_least:
        raise Refused(f"{variable} is {quoted(text)}, but must be a whole number of at least {at_least}.")
    return int(text)


def _database_url() -> str | None:
    """Like that of Redis, it may hold a password, so no message repeats it."""
    if not (text := os.environ.get("DATABASE_URL", "").strip()):
        return None
    with contextlib.suppress(ArgumentError, ValueError):
        url = make_url(text)
        is_sqlite_file = url.drivername == "sqlite" and url.database not in (None, "", ":memory:")
        # A bare @ in the password would put its rest into the host's name, and so into messages.
        if is_sqlite_file or (
            url.get_backend_name() in ("postgresql", "postgres") and "@" not in (url.host or "")
        ):
            return text
    raise Refused(
        "DATABASE_URL must look like postgresql://USER:PASSWORD@HOST:5432/DATABASE, "
        "with any @ in the password written as %40. Leave it unset for SQLite."
    )


def _redis_url() -> str | None:
    if not (text := os.environ.get("REDIS_URL", "").strip()):
        return None
    from redis import ConnectionPool, RedisError

    try:
        ConnectionPool.from_url(text).make_connection()
    except (ValueError, TypeError, RedisError):
        raise Refused(
            "REDIS_URL must look like redis://HOST:6379/0. Leave it unset to do without Redis."
        ) from None
    return text
