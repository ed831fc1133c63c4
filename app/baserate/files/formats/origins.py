"""Columns by which a Parquet table says where each row came from.

A hub or a frame is sent to the service as Parquet. With these, a message names the hub's own file
and line, or the frame's own row, and not a row of a file that the user has never seen.
"""

import io
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from functools import cache

import polars as pl

from baserate.errors import TableLocation
from baserate.files.table import Table, plain, unreadable
from baserate.wording import quoted

# The text before the row's number, such as "model-output/a.csv, line", and that number.
ORIGIN = ("baserate:unit", "baserate:row")
# The same for the column `outcome`, in a table that was gathered from several files.
OUTCOME_ORIGIN = ("baserate:outcome unit", "baserate:outcome row")


def with_origins(table: Table) -> Table:
    """Locate the table's cells by its last columns, if they are the origins, and hide those."""
    names = list(table.names)
    gathered = tuple(names[-4:]) == OUTCOME_ORIGIN + ORIGIN
    if tuple(names[-2:]) != ORIGIN:
        return table

    @cache
    def column(name: str) -> pl.Series:
        return table.column(names.index(name))

    def origin(number: int, columns: tuple[str, ...]) -> TableLocation:
        source = OUTCOME_ORIGIN if gathered and "outcome" in columns else ORIGIN
        unit, row = (column(name)[number - 1] for name in source)
        if not (isinstance(unit, str) and isinstance(row, int)):
            raise unreadable(f"the columns {' and '.join(source)} must hold text and a number")
        return TableLocation(unit[:1000], row, () if gathered else columns)

    own = names[: -4 if gathered else -2]
    locations = replace(table.locations, names=own, origin=origin)
    return replace(table, locations=locations, gathered=gathered)


def as_parquet(table: Table, wanted: Collection[str]) -> bytes:
    """Write a frame's table for the service. Columns that are not wanted keep only their names."""
    if len(set(table.names)) < len(table.names):
        twice = Counter(table.names).most_common(1)[0][0]
        raise unreadable(f"two columns are called {quoted(twice)}")
    columns = [
        pl.lit(table.column(at) if plain(name) in wanted else None).alias(name)
        for at, name in enumerate(table.names)
    ]
    origin = (
        pl.lit("row", pl.Categorical).alias(ORIGIN[0]),
        pl.int_range(table.height).alias(ORIGIN[1]),
    )
    file = io.BytesIO()
    pl.select(*columns, *origin).write_parquet(file, compression="lz4", statistics=False)
    return file.getvalue()
