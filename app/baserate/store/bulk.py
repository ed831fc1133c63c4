"""Inserting any number of rows, each database's fastest way."""

from collections.abc import Sequence

from pydantic_core import to_json
from sqlalchemy import JSON, Table

from baserate.store.database import Connection, driver_of, is_postgres
from baserate.store.lookup import TableRow

COPY_FROM_ROWS = 50


def insert(
    connection: Connection, table: Table, names: Sequence[str], rows: Sequence[TableRow]
) -> None:
    """Insert rows of the driver's own types; JSON goes in as `json_text`."""
    if not rows:
        return
    target = table.name + ' ("' + '", "'.join(names) + '")'
    if len(rows) < COPY_FROM_ROWS or not is_postgres(connection):
        marks = ", ".join(["%s" if is_postgres(connection) else "?"] * len(names))
        connection.exec_driver_sql(f"INSERT INTO {target} VALUES ({marks})", rows)
        return
    types = [table.c[name].type for name in names]
    sql_types = ["text" if isinstance(t, JSON) else t.compile(connection.dialect) for t in types]
    # A foreign key's check keeps the plan made when its table was small, which may be a scan.
    connection.exec_driver_sql("DISCARD PLANS")
    with driver_of(connection).cursor().copy(f"COPY {target} FROM STDIN (FORMAT BINARY)") as copy:
        copy.set_types([name.lower() for name in sql_types])
        for row in rows:
            copy.write_row(row)


def json_text(value: object) -> str | None:
    return to_json(value).decode() if value else None
