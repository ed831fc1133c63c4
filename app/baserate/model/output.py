"""Replies as JSON and as CSV. The API and the command line write the same bytes."""

import csv
import io
import math
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from itertools import chain
from typing import Any, Literal, NamedTuple, get_type_hints

from pydantic_core import to_json

Infinity = Literal["text", "null"]

# A spreadsheet runs a cell that starts with one of these.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class ResultTable(NamedTuple):
    """The part of a result that CSV and frames hold. A row is a mapping or a dataclass."""

    columns: Sequence[str]
    rows: Sequence[Any]

    @classmethod
    def of(cls, rows: Sequence[Any], row_type: type | None = None) -> "ResultTable":
        """The columns are the fields of `row_type`, or else every key that a row has."""
        if row_type:
            return cls(list(get_type_hints(row_type)), rows)
        return cls(list(dict.fromkeys(chain.from_iterable(rows))), rows)

    def records(self) -> Iterator[list[Any]]:
        for row in self.rows:
            yield list(map((row if isinstance(row, Mapping) else vars(row)).get, self.columns))


def as_json(reply: object, infinity: Infinity = "text") -> bytes:
    return to_json(reply, inf_nan_mode="strings" if infinity == "text" else "null")


def as_csv(table: ResultTable, infinity: Infinity = "text", *, header: bool = True) -> str:
    """Write a table as CSV. A nested value becomes JSON in one cell."""
    text = io.StringIO()
    records = chain([table.columns] if header else [], table.records())
    csv.writer(text).writerows([_cell(value, infinity) for value in each] for each in records)
    return text.getvalue()


def _cell(value: Any, infinity: Infinity) -> object:
    if isinstance(value, str):
        return "'" + value if value.startswith(FORMULA_STARTS) else value
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float) and math.isinf(value):
        return as_json(value).decode().strip('"') if infinity == "text" else None
    if isinstance(value, datetime):
        return value.isoformat().replace("+00:00", "Z")
    if value is None or isinstance(value, int | float):
        return value
    return as_json(value, infinity).decode()
