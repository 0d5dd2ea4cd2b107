"""Copies every record from one database to another, of either kind, as it is stored."""

from sqlalchemy import JSON, Connection, Table, TableClause, Text, cast, column, func, select, table

from server.columns import Packed
from server.jobs.models import Worker
from server.records import Record

ROWS_AT_ONCE = 200


def lasting_tables() -> list[Table]:
    """Each comes after those that it refers to."""
    return [found for found in Record.metadata.sorted_tables if found is not Worker.__table__]


def copy_records(source: Connection, target: Connection) -> None:
    for original in lasting_tables():
        plain = _as_stored(original)
        columns = [cast(part, Text) if isinstance(part.type, Text) else part for part in plain.c]
        query = select(*columns).order_by(*(plain.c[key.name] for key in original.primary_key))
        for rows in source.execute(query, execution_options={"yield_per": ROWS_AT_ONCE}).partitions():
            target.execute(plain.insert(), [dict(zip(plain.c.keys(), row, strict=True)) for row in rows])
        if target.dialect.name == "postgresql" and (counter := original.autoincrement_column) is not None:
            sequence = func.pg_get_serial_sequence(original.name, counter.name)
            target.execute(select(func.setval(sequence, func.max(counter))))
        if target.dialect.name == "postgresql":
            # Until its own turn came, the planner would take full tables for empty ones.
            target.exec_driver_sql(f'ANALYZE "{original.name}"')


def _as_stored(original: Table) -> TableClause:
    """JSON stays text, so that what is hashed or signed arrives byte for byte."""
    columns = [
        column(part.name, Text if isinstance(part.type, Packed | JSON) else part.type) for part in original.c
    ]
    return table(original.name, *columns)
