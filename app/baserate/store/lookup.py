"""Selecting rows by a list of values of any length. A plain IN fails past 65,535 of them."""

import json
from collections.abc import Sequence
from typing import Any

from sqlalchemy import ARRAY, ColumnElement, Select, any_, bindparam, func, select

from baserate.store.database import Connection, is_postgres

TableRow = Sequence[Any]


class Lookup:
    """The rows of a query whose `column` has one of some values."""

    def __init__(self, query: Select[Any], column: ColumnElement[Any]) -> None:
        array = any_(bindparam("values", type_=ARRAY(column.type)))
        listed = select(func.json_each(bindparam("values")).table_valued("value"))
        self._one = query.where(column == bindparam("value"))
        self._in_array = query.where(column == array)
        self._in_json = query.where(column.in_(listed))

    def __call__(
        self, connection: Connection, values: Sequence[Any], **others: Any
    ) -> Sequence[TableRow]:
        if not values:
            return []
        if len(values) == 1:
            return connection.execute(self._one, others | {"value": values[0]}).all()
        if is_postgres(connection):
            return connection.execute(self._in_array, others | {"values": list(values)}).all()
        return connection.execute(self._in_json, others | {"values": json.dumps(values)}).all()
