"""Replies as JSON and as CSV. The API and the command line write the same bytes."""

import csv
import io
import math
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, Literal

from pydantic_core import to_json

Infinity = Literal["text", "null"]

# A spreadsheet runs a cell that starts with one of these.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def as_json(reply: object, infinity: Infinity = "text") -> bytes:
    return to_json(reply, inf_nan_mode="strings" if infinity == "text" else "null")


def as_csv(
    rows: Iterable[object],
    columns: Sequence[str],
    infinity: Infinity = "text",
    *,
    header: bool = True,
) -> str:
    """Write mappings or dataclasses as CSV. A nested value becomes JSON in one cell."""
    text = io.StringIO()
    writer = csv.writer(text)
    if header:
        writer.writerow([_cell(name, infinity) for name in columns])
    for row in rows:
        values = row if isinstance(row, Mapping) else vars(row)
        writer.writerow([_cell(values.get(name), infinity) for name in columns])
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
