"""Alembic migrations. Every process applies them when it opens the site."""

from pathlib import Path

from sqlalchemy import Engine, inspect, text

from evaluator.errors import Refused

FOLDER = Path(__file__).parent


def upgrade(engine: Engine) -> None:
    known = sorted(path.name.partition("_")[0] for path in (FOLDER / "versions").glob("[0-9]*.py"))
    stored = _stored_revision(engine)
    if stored == known[-1]:
        return
    if stored is not None and stored not in known:
        raise Refused("The database was written by a newer torsobench. Install that version or a later one.")

    # Alembic is slow to import, and seldom needed.
    from alembic import command
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
    with engine.connect().execution_options(writing=True) as connection, connection.begin():
        config.attributes["connection"] = connection
        command.upgrade(config, "head")


def _stored_revision(engine: Engine) -> str | None:
    with engine.connect() as connection:
        if not inspect(connection).has_table("alembic_version"):
            return None
        revision: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
        return revision
