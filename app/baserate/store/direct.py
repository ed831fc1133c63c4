"""Queries sent straight to the driver: the small ones of every request, and the largest loads.

SQLAlchemy still writes their SQL, once for each database. Its bookkeeping would cost several times
as much as a small query, and double the time of a large one.
"""

import json
from collections.abc import Callable, Sequence
from typing import Any

from sqlalchemy import ARRAY, ColumnElement, Dialect, Select, any_, bindparam, func, select

from baserate.store.database import Connection, driver_of, is_postgres

TableRow = Sequence[Any]


class Direct:
    """A query whose parameters are of the driver's own types."""

    def __init__(self, query: Select[Any], *, prepare: bool = True) -> None:
        """With `prepare`, PostgreSQL may keep one plan for all values of the parameters."""
        self._query, self._prepare = query, prepare
        self._runs: dict[str, Callable[[Any, dict[str, Any]], list[TableRow]]] = {}

    def __call__(self, connection: Connection, **parameters: Any) -> list[TableRow]:
        dialect = connection.dialect
        if dialect.name not in self._runs:
            self._runs[dialect.name] = self._compile(dialect)
        return self._runs[dialect.name](driver_of(connection), parameters)

    def _compile(self, dialect: Dialect) -> Callable[[Any, dict[str, Any]], list[TableRow]]:
        compiled = self._query.compile(dialect=dialect)
        text, order = str(compiled), compiled.positiontup or ()
        fixed = {
            name: bind.value for bind, name in compiled.bind_names.items() if not bind.required
        }
        if dialect.name == "postgresql":
            return lambda driver, given: driver.execute(
                text, fixed | given, prepare=self._prepare, binary=True
            ).fetchall()

        # SQLite returns booleans and JSON as numbers and text.
        decoders = [
            (at, decode)
            for at, column in enumerate(self._query.selected_columns)
            if (decode := column.type.dialect_impl(dialect).result_processor(dialect, None))
        ]

        def decoded(row: TableRow) -> TableRow:
            values = list(row)
            for at, decode in decoders:
                if values[at] is not None:
                    values[at] = decode(values[at])
            return values

        def run(driver: Any, given: dict[str, Any]) -> list[TableRow]:
            values = fixed | given
            rows = driver.execute(text, [values[name] for name in order]).fetchall()
            return list(map(decoded, rows) if decoders else rows)

        return run


class Lookup:
    """The rows of a query whose `column` has one of some values, however many there are."""

    def __init__(self, query: Select[Any], column: ColumnElement[Any]) -> None:
        array = any_(bindparam("values", type_=ARRAY(column.type)))
        listed = select(func.json_each(bindparam("values")).table_valued("value"))
        self._one = Direct(query.where(column == bindparam("value")))
        self._in_array = Direct(query.where(column == array), prepare=False)
        self._in_json = Direct(query.where(column.in_(listed)))

    def __call__(
        self, connection: Connection, values: Sequence[Any], **others: Any
    ) -> list[TableRow]:
        if len(values) < 2:
            return self._one(connection, value=values[0], **others) if values else []
        if is_postgres(connection):
            return self._in_array(connection, values=list(values), **others)
        return self._in_json(connection, values=json.dumps(list(values)), **others)
