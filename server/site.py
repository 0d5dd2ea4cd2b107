"""One installation: its settings, database and files."""

import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Self

from sqlalchemy import select
from sqlalchemy.exc import DBAPIError, OperationalError

from evaluator.errors import Refused
from server import migrations, records
from server.cache import RevisionCache
from server.database import DATABASE_FILE, Db, connect, connect_for_glances, describe_failure
from server.files import FileStore, publish
from server.jobs.doorbell import Doorbell
from server.settings import Settings

SECRET_KEY_FILE = "secret-key"
RESTART_SECONDS = 10
"""How long a starting server or worker waits for a database that may be restarting."""


class Site:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        # It holds hidden labels, so other users of the machine stay out.
        settings.data_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.files = FileStore(settings.data_folder)
        self.engine = connect(settings)
        self.glancing_engine = connect_for_glances(self.engine)
        self.cache = RevisionCache()
        self.doorbell = Doorbell(self)
        self.threads_run_short: Callable[[], bool] = lambda: False
        self.writers_turn = threading.Lock()
        self.packing_turn = threading.Lock()

    @classmethod
    def open(cls, settings: Settings | None = None, *, patience_seconds: float = 0) -> Self:
        """The site that the environment names, with its tables made or brought up to date."""
        settings = settings or Settings.from_environment()
        try:
            _require_database_of_folder(settings)
            site = cls(settings)
        except OSError as error:
            message = f"The data folder {settings.data_folder} cannot be used: {error.strerror}."
            raise Refused(f"{message} Check TORSOBENCH_DATA.") from None
        try:
            site._upgrade(time.monotonic() + patience_seconds)
        except DBAPIError as error:
            mend = "Check DATABASE_URL, and that the database is running." if settings.database_url else ""
            where = site.engine.url.set(query={}).render_as_string().replace("+psycopg2", "")
            raise Refused(
                f"The database {where} cannot be used: {describe_failure(error)}. {mend}".strip()
            ) from None
        return site

    def _upgrade(self, deadline: float) -> None:
        while time.monotonic() < deadline and self.engine.dialect.name == "postgresql":
            with suppress(OperationalError):
                return migrations.upgrade(self.engine)
            time.sleep(0.5)
        return migrations.upgrade(self.engine)

    def require_own_folder(self) -> None:
        """With another folder, a server would store uploads out of reach, and a worker fail every job."""
        with self.db() as db:
            labels = db.scalars(select(records.competition.SplitVersion.labels_hash)).all()
        if labels and not any(self.files.path(content_hash).exists() for content_hash in labels):
            raise Refused(
                f"{self.settings.data_folder} does not hold this database's files. "
                "Set TORSOBENCH_DATA to the one folder that the server and all workers share."
            )

    def close(self) -> None:
        self.doorbell.close()
        self.engine.dispose()
        self.glancing_engine.dispose()

    def db(self) -> Db:
        return Db(self)

    @cached_property
    def secret_key(self) -> str:
        path = self.settings.data_folder / SECRET_KEY_FILE
        if not path.exists():
            with self.files.incoming() as fresh:
                fresh.write(secrets.token_hex(32).encode())
                publish(fresh, path)
        return path.read_text()


def _require_database_of_folder(settings: Settings) -> None:
    """Or a forgotten DATABASE_URL would begin an empty competition among the files of the real one."""
    folder = settings.data_folder
    if (
        not settings.database_url
        and (folder / SECRET_KEY_FILE).exists()
        and not (folder / DATABASE_FILE).exists()
    ):
        raise Refused(
            f"{folder} has been in use, but holds no {DATABASE_FILE}. If its records are in PostgreSQL, set "
            "DATABASE_URL. If that file is lost, restore a backup into a new folder."
        )
