"""Sessions on SQLite or PostgreSQL. Readers see one snapshot, and writers take turns."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import TYPE_CHECKING, Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import DBAPIError, SQLAlchemyError
from sqlalchemy.orm import ORMExecuteState, Session

from server.settings import Settings

if TYPE_CHECKING:
    from server.site import Site

DATABASE_FILE = "torsobench.db"
WRITER_LOCK_ID = 0x70725304
WRITER_PATIENCE_SECONDS = 60

# Without these, a database machine that vanishes holds every thread for a quarter of an hour.
_NETWORK_TIMEOUTS = {
    "connect_timeout": "5",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "tcp_user_timeout": "20000",
}


class Db(Session):
    """A session that knows its site. All writing happens inside `writing()`."""

    def __init__(self, site: Site) -> None:
        super().__init__(site.engine)
        self.site = site
        self.is_writing = False
        self._on_commit: list[Callable[[], object]] = []

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Holds the one writer's lock and commits at the end. Records read earlier are read again.

        With one writer at a time, a quota, a claim or a reveal is a plain check followed by a write.
        Do nothing slow inside.
        """
        if self.is_writing:
            yield
            return
        self.release()
        self._on_commit = []
        # Threads queue here, because SQLite's own way of waiting is to sleep and try again.
        with self.site.writers_turn:
            self.is_writing = True
            try:
                self.connection(execution_options={"writing": True})
                yield
                self.commit()
            except BaseException:
                self.release()
                raise
            finally:
                self.is_writing = False
        for action in self._on_commit:
            action()

    def after_commit(self, action: Callable[[], object]) -> None:
        self._on_commit.append(action)

    def release(self) -> None:
        """Gives the connection back before something slow. The next read sees a fresh snapshot."""
        # A connection that has broken meanwhile had nothing to keep, and the pool replaces it.
        with suppress(DBAPIError):
            self.rollback()

    def close(self) -> None:
        try:
            super().close()
        except DBAPIError:
            self.invalidate()


@event.listens_for(Db, "before_flush")
def _require_writing(db: Db, *_: object) -> None:
    if not db.is_writing:
        raise RuntimeError("Records may change only inside Db.writing().")


@event.listens_for(Db, "do_orm_execute")
def _require_writing_for_statement(state: ORMExecuteState) -> None:
    if isinstance(state.session, Db) and (state.is_insert or state.is_update or state.is_delete):
        _require_writing(state.session)


def connect(settings: Settings) -> Engine:
    if settings.database_url is None:
        return _sqlite(URL.create("sqlite", database=str(settings.data_folder / DATABASE_FILE)))
    url = make_url(settings.database_url)
    if url.get_backend_name() == "sqlite":
        return _sqlite(url)
    return _postgresql(url.set(drivername="postgresql+psycopg2"))


def connect_for_glances(engine: Engine) -> Engine:
    """Connections that take one round trip for a statement: no transaction, and no ping before it."""
    if engine.dialect.name == "sqlite":
        return engine
    return create_engine(engine.url, isolation_level="AUTOCOMMIT", pool_size=8, max_overflow=0)


def glance(engine: Engine, statement: str) -> tuple[object, ...] | None:
    """The rows, or None in any trouble: the caller then goes the usual way, which reports it."""
    errors = (SQLAlchemyError, engine.dialect.loaded_dbapi.Error)
    with suppress(*errors), closing(engine.raw_connection()) as connection:
        try:
            cursor = connection.cursor()
            cursor.execute(statement)
            return tuple(cursor.fetchall())
        except errors:
            connection.invalidate()
    return None


def describe_failure(error: Exception) -> str:
    """The driver's first line, without the statement."""
    return str(getattr(error, "orig", error)).strip().partition("\n")[0].rstrip(".")


def _is_writing(connection: Connection) -> bool:
    return bool(connection.get_execution_options().get("writing"))


def _sqlite(url: URL) -> Engine:
    engine = create_engine(
        url,
        connect_args={"timeout": WRITER_PATIENCE_SECONDS, "isolation_level": None},
        pool_size=16,
        max_overflow=-1,
        hide_parameters=True,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA foreign_keys=ON")
        # Without it, REPLACE gets past the triggers that keep the audit log as it is.
        connection.execute("PRAGMA recursive_triggers=ON")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        connection.exec_driver_sql("BEGIN IMMEDIATE" if _is_writing(connection) else "BEGIN")

    return engine


def _postgresql(url: URL) -> Engine:
    engine = create_engine(
        url.update_query_dict(_NETWORK_TIMEOUTS).update_query_dict(url.query),
        pool_size=10,
        max_overflow=10,
        pool_pre_ping=True,
        hide_parameters=True,
    )

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        if _is_writing(connection):
            # The timeout frees the lock of a writer whose machine froze or vanished.
            connection.exec_driver_sql(
                f"SET LOCAL idle_in_transaction_session_timeout = '{WRITER_PATIENCE_SECONDS}s';"
                f"SELECT pg_advisory_xact_lock({WRITER_LOCK_ID})"
            )
        else:
            connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")

    return engine
