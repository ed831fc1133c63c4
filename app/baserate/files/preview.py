"""A file's columns, with their first cells and the meaning that each will be given."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import polars as pl

from baserate.errors import Invalid
from baserate.files.columns import Header, wanted_names
from baserate.files.formats.detection import read_table
from baserate.files.upload import start_reading
from baserate.model.event_table import Events
from baserate.model.import_options import ImportOptions

MOST_COLUMNS = 100
CELLS = 3
CELL_LENGTH = 40


@dataclass(frozen=True)
class Column:
    """`parameters` are the import options that read it, or None if no layout could be found."""

    name: str
    cells: list[str]
    parameters: list[str] | None


def read_columns(data: bytes, options: ImportOptions, known: Callable[[], Events]) -> list[Column]:
    """Describe the first columns. A damaged file gives none, and the import reports why."""
    with suppress(pl.exceptions.PolarsError, pl.exceptions.PanicException):
        table = read_table(data, options, wanted_names(options))
        try:
            meanings = start_reading(table, Header(table.names), options, cache(known))[
                0
            ].layout.columns
        except Invalid:
            meanings = None
        return [
            Column(
                name,
                [(cell or "")[:CELL_LENGTH] for cell in table.column(at).head(CELLS)],
                None if meanings is None else [p for p in meanings if at in meanings[p].values()],
            )
            for at, name in enumerate(table.names[:MOST_COLUMNS])
        ]
    return []
