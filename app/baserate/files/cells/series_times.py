"""The times of series, which may also be months, quarters or whole numbers."""

from typing import NamedTuple

import polars as pl

from baserate.files.cells.reader import Reader
from baserate.files.cells.times import checked_zone, has_zones, read_times
from baserate.model.grid import LARGEST_TIME, from_local
from baserate.model.times import UNTIMED
from baserate.scoring.arrays import Ints
from baserate.wording import quoted

_WHOLE = r"^-?[0-9]+(\.0*)?$"
_COMPACT_DATE = r"^(19|20)[0-9]{2}(0[1-9]|1[0-2])(0[1-9]|[12][0-9]|3[01])$"
_PERIOD = (
    r"(?i)^(?:(?<year>[12][0-9]{3})(?:[-/ ]?M?(?<month>0[1-9]|1[0-2])|[- ]?Q(?<quarter>[1-4])))$"
)
_COMPACT_MONTH = r"^(19|20)[0-9]{2}(0[1-9]|1[0-2])$"


class SeriesTimes(NamedTuple):
    """Each row's `time` and `origin`, or UNTIMED, and the `zone` whose days they are in.

    `floating` says that nothing gave them a zone, so they were read as UTC.
    """

    time: Ints
    origin: Ints | None
    numbered: bool
    zone: str
    floating: bool


def read_series_times(reader: Reader) -> SeriesTimes:
    columns = {p: c for p in ("time", "origin") if (c := reader.layout.one(p)) is not None}
    cells, zone = reader.table.column(columns["time"]), checked_zone(reader.options.timezone)
    if cells.dtype.is_temporal():
        texts = pl.Series(["a date"])
    else:
        texts = reader.factor(columns["time"]).texts
        texts = texts.filter(~reader.blank(texts))
    compact = texts.str.contains(_COMPACT_DATE).all() or texts.str.contains(_COMPACT_MONTH).all()
    if numbered := not compact and 2 * texts.str.contains(_WHOLE).sum() > len(texts):
        read = {name: _whole_numbers(reader, column) for name, column in columns.items()}
    elif 2 * texts.str.contains(_PERIOD).sum() > len(texts):
        read = {name: _periods(reader, column, zone) for name, column in columns.items()}
    else:
        read = read_times(reader, list(columns))
    if zone == "UTC" and isinstance(cells.dtype, pl.Datetime):
        zone = cells.dtype.time_zone or zone
    floating = not (numbered or reader.options.timezone or has_zones(reader, columns["time"]))
    return SeriesTimes(read["time"], read.get("origin"), bool(numbered), zone, floating)


def _whole_numbers(reader: Reader, column: int) -> Ints:
    texts = reader.factor(column).texts
    numbers = texts.str.replace(r"\.0*$", "").cast(pl.Int64, strict=False)
    numbers = numbers.set(~numbers.is_between(-LARGEST_TIME, LARGEST_TIME).fill_null(False), None)
    return _by_row(reader, column, numbers, f"a whole number within ±{LARGEST_TIME:,}")


def _periods(reader: Reader, column: int, zone: str) -> Ints:
    """Read a month or a quarter as its first moment."""
    parts = reader.factor(column).texts.str.extract_groups(_PERIOD).struct.unnest().cast(pl.Int32)
    month = pl.col("month").fill_null(3 * pl.col("quarter") - 2)
    shown = parts.select(pl.datetime("year", month, 1).dt.epoch("us")).to_series()
    times = pl.Series(from_local(shown.fill_null(0).to_numpy(), zone)).set(shown.is_null(), None)
    return _by_row(reader, column, times, "a month or a quarter")


def _by_row(reader: Reader, column: int, distinct: pl.Series, what: str) -> Ints:
    cells = reader.factor(column)
    unread = distinct.is_null().to_numpy() & ~reader.blank(cells.texts)
    reader.reject(
        cells.rows_where(unread),
        [column],
        lambda row: f"{quoted(cells[row])} is not {what}, as most times here are",
    )
    return distinct.fill_null(UNTIMED).to_numpy().take(cells.codes)
