"""A backup is one zip: the stored files, and the records of either database as a SQLite file."""

import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection, exists, func, select
from sqlalchemy.exc import DBAPIError

from evaluator.errors import Refused
from evaluator.whole_file import whole_file
from server import migrations
from server.competition.services import current_competition
from server.database import DATABASE_FILE, connect, describe_failure
from server.files import publish, sync_folder
from server.operations.copying import copy_records, lasting_tables
from server.settings import Settings
from server.site import SECRET_KEY_FILE, Site
from server.submissions.models import Submission

_STORED_FILE = re.compile(r"files/([0-9a-f]{64})")


class Contents(NamedTuple):
    submissions: int
    files: int


def back_up(site: Site, target: Path) -> Contents:
    """Safe while the server runs: the records are one snapshot, and a file is stored before its record."""
    if target.exists():
        raise Refused(f"{target} exists already. Choose another name.")
    with site.db() as db:
        if current_competition(db) is None:
            folder = site.settings.data_folder
            raise Refused(f"There is no competition in {folder}. Check TORSOBENCH_DATA and DATABASE_URL.")
    with _explaining(f"{target} was not written"), site.files.scratch_folder() as folder:
        with site.engine.connect() as source, _sqlite_in(folder) as snapshot:
            copy_records(source, snapshot)
            submissions = _count_submissions(snapshot)
        with _appearing_whole(target) as archive:
            archive.write(folder / DATABASE_FILE, DATABASE_FILE, zipfile.ZIP_DEFLATED, 1)
            archive.writestr(SECRET_KEY_FILE, site.secret_key)
            for path in site.files.folder.glob("??/*"):
                with suppress(FileNotFoundError):  # It has been pruned meanwhile.
                    archive.write(path, f"files/{path.name}")
            return Contents(submissions, len(_stored_files(archive)))


def restore(site: Site, backup: Path) -> Contents:
    """Only into an empty database. The records come last and all at once, so a failed try can be repeated."""
    with site.engine.connect() as connection:
        _require_empty(connection)
    with (
        _explaining(f"{backup} was not restored"),
        zipfile.ZipFile(backup) as archive,
        site.files.scratch_folder() as folder,
    ):
        if not {DATABASE_FILE, SECRET_KEY_FILE} <= set(archive.namelist()):
            raise zipfile.BadZipFile("it holds no records")
        archive.extract(DATABASE_FILE, folder)
        with _sqlite_in(folder) as source:
            _restore_key(site, archive.read(SECRET_KEY_FILE))
            files = _restore_files(site, archive)
            with site.engine.connect().execution_options(writing=True) as target, target.begin():
                _require_empty(target)
                copy_records(source, target)
                return Contents(_count_submissions(target), files)


def _require_empty(connection: Connection) -> None:
    if any(connection.scalar(select(exists().select_from(table))) for table in lasting_tables()):
        raise Refused(
            "This database holds records already, and a restore overwrites nothing. "
            "Set TORSOBENCH_DATA to a new folder and, for PostgreSQL, DATABASE_URL to a new database."
        )


def _restore_key(site: Site, key: bytes) -> None:
    path = site.settings.data_folder / SECRET_KEY_FILE
    if path.exists() and path.read_bytes() != key:
        if any(site.files.folder.iterdir()):
            raise Refused(f"{path.parent} holds another competition. Set TORSOBENCH_DATA to a new folder.")
        path.unlink()
    with site.files.incoming() as incoming:
        incoming.write(key)
        publish(incoming, path)


def _restore_files(site: Site, archive: zipfile.ZipFile) -> int:
    stored = _stored_files(archive)
    for name, content_hash in stored.items():
        path = site.files.path(content_hash)
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            with archive.open(name) as member, site.files.incoming() as incoming:
                shutil.copyfileobj(member, incoming)
                publish(incoming, path)
    sync_folder(site.files.folder)
    return len(stored)


def _stored_files(archive: zipfile.ZipFile) -> dict[str, str]:
    return {found[0]: found[1] for found in map(_STORED_FILE.fullmatch, archive.namelist()) if found}


def _count_submissions(connection: Connection) -> int:
    return connection.execute(select(func.count(Submission.id))).scalar_one()


@contextmanager
def _sqlite_in(folder: Path) -> Iterator[Connection]:
    """With today's tables, also if an older version wrote it."""
    engine = connect(Settings(folder))
    try:
        migrations.upgrade(engine)
        with engine.begin() as connection:
            yield connection
        with engine.connect() as connection:
            # Closing would do this too, but would keep quiet about a full disk.
            connection.connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")
    finally:
        engine.dispose()


@contextmanager
def _appearing_whole(target: Path) -> Iterator[zipfile.ZipFile]:
    with (
        whole_file(target, private=True) as file,
        zipfile.ZipFile(file, "w", strict_timestamps=False) as archive,
    ):
        yield archive
    sync_folder(target.parent)


@contextmanager
def _explaining(outcome: str) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise Refused(f"{outcome}: it is damaged, or `admin backup` did not write it ({error}).") from None
    except OSError as error:
        raise Refused(f"{outcome}: {error.strerror}.") from None
    except DBAPIError as error:
        raise Refused(f"{outcome}: {describe_failure(error)}.") from None
