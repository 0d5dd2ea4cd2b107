"""One installation: its settings, database and files."""

import secrets
import threading
from functools import cached_property
from typing import Self

from server import migrations, records  # noqa: F401  (records maps every table)
from server.cache import RevisionCache
from server.database import Db, connect
from server.files import FileStore, publish
from server.settings import Settings


class Site:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        # It holds hidden labels, so other users of the machine stay out.
        settings.data_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.files = FileStore(settings.data_folder)
        self.engine = connect(settings)
        self.cache = RevisionCache()
        self.writers_turn = threading.Lock()
        self.packing_turn = threading.Lock()

    @classmethod
    def open(cls, settings: Settings | None = None) -> Self:
        """The site that the environment names, with its tables made or brought up to date."""
        site = cls(settings or Settings.from_environment())
        migrations.upgrade(site.engine)
        return site

    def db(self) -> Db:
        return Db(self)

    @cached_property
    def secret_key(self) -> str:
        path = self.settings.data_folder / "secret-key"
        if not path.exists():
            with self.files.incoming() as fresh:
                fresh.write(secrets.token_hex(32).encode())
                publish(fresh, path)
        return path.read_text()
