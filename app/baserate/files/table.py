"""A file's cells, whatever its format, and where in the file each one stands."""

import re
import unicodedata
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from baserate.errors import Cause, Invalid, TableLocation
from baserate.scoring.arrays import Ints
from baserate.wording import quoted

# How many rows are searched for the header, which may follow titles and empty rows.
HEADER_ROWS = 100

_TOTALS = re.compile(r"(grand )?totals?:?|sum:?|average:?", re.IGNORECASE)


@dataclass(frozen=True)
class Locations:
    """Turns a row's position in the table into its location in the source, such as "line 7".

    `numbers` holds each row's number there, or is None where rows count from 1. A table that was
    gathered from elsewhere has an `origin`, which locates a cell by its row's number and column.
    """

    names: Sequence[str]
    unit: str = "line"
    numbers: Ints | None = None
    origin: Callable[[int, tuple[str, ...]], TableLocation] | None = None

    def row(self, row: int) -> TableLocation:
        return self.cell(row)

    def cell(self, row: int, *columns: int) -> TableLocation:
        number = row + 1 if self.numbers is None else int(self.numbers[row])
        names = tuple(map(self.names.__getitem__, columns)) if len(columns) <= 4 else ()
        if self.origin:
            return self.origin(number, names)
        return TableLocation(self.unit, number, names)


@dataclass(frozen=True)
class Table:
    """The rows below a header. `column(i)` reads one column, so unused ones need cost nothing.

    `typed` says that the format has numbers of its own, which arrive with a decimal point.
    `fields` holds the number of fields on each line of a text file, where they are not all equal.
    `broken` holds the rows that are known to be bad, and why. A `gathered` table was put together
    from other files.
    """

    locations: Locations
    height: int
    column: Callable[[int], pl.Series]
    typed: bool = True
    delimiter: str = ""
    fields: Ints | None = None
    broken: dict[int, str] = field(default_factory=dict)
    notes: Sequence[str] = ()
    gathered: bool = False

    @property
    def names(self) -> Sequence[str]:
        return self.locations.names

    def take(self, rows: Ints) -> "Table":
        """Keep these rows, which must be in ascending order."""
        if len(rows) == self.height:
            return self
        numbers = rows + 1 if self.locations.numbers is None else self.locations.numbers[rows]
        broken = np.flatnonzero(np.isin(rows, list(self.broken))).tolist()
        return replace(
            self,
            locations=replace(self.locations, numbers=numbers),
            height=len(rows),
            column=lambda column: self.column(column).gather(rows),
            fields=None if self.fields is None else self.fields[rows],
            broken={row: self.broken[int(rows[row])] for row in broken},
        )


def plain(name: str) -> str:
    """Normalize a column's name, so that case, padding and separators do not matter.

    >>> plain(" Made At ")
    'made_at'
    """
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFC", name).strip().casefold())


def header_fit(cells: Sequence[str | None], wanted: Collection[str]) -> tuple[int, int]:
    """Rate a row as the header: by the wanted names in it, or failing that by its width."""
    names = {plain(cell) for cell in cells if cell} - {""}
    found = len(names.intersection(wanted))
    # A lone cell is more likely a title that happens to be a wanted word.
    return (found, 0) if found and len(names) > 1 else (0, len(names))


def without_margins(table: Table) -> Table:
    """Drop a sheet's empty rows, and mark a last row of totals as broken."""
    empty = np.arange(table.height)
    for column in range(len(table.names)):
        cells = table.column(column)
        cells = cells if len(empty) == table.height else cells.gather(empty)
        empty = empty[(cells.str.strip_chars() == "").fill_null(True).to_numpy()]
        if not len(empty):
            break
    if len(empty):
        table = table.take(np.delete(np.arange(table.height), empty))
    if table.height > 1:
        labels = table.column(next((i for i, name in enumerate(table.names) if name), 0))
        if _TOTALS.fullmatch((labels[-1] or "").strip()) and (labels == labels[-1]).sum() == 1:
            why = "looks like a row of totals: remove it or, if it is data, move it up"
            return replace(table, broken={**table.broken, table.height - 1: why})
    return table


def unreadable(cause: str, advice: str = "") -> Invalid:
    return Invalid.at("", Cause("unreadable_file", cause, advice))


def nested_column(name: str) -> Invalid:
    cause = Cause("bad_cell", "holds lists or records, not one value in each row")
    return Invalid.at(f"column {quoted(name)}", cause)
