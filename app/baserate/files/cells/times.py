"""Times as people write them: 2025-03-04T10:00Z, 04.03.2025 10:00, Mar 4, 2025 2:30 PM."""

import calendar
import re
from collections.abc import Sequence
from datetime import date
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import polars as pl

from baserate.errors import Cause, Invalid
from baserate.files.cells.reader import Reader, loose_numbers
from baserate.files.columns import TIMES
from baserate.model.times import DAY, SECOND, UNTIMED
from baserate.scoring.arrays import Ints
from baserate.wording import quoted

EPOCH = date(1970, 1, 1)
SPREADSHEET_EPOCH = date(1899, 12, 30)
# These leave a margin, so that no UTC offset moves a time outside the years 1 to 9999.
FIRST_DAY, LAST_DAY = date(1, 1, 3), date(9999, 12, 29)
ORDERS = ("dmy", "mdy", "ymd")
MONTHS = [name.lower() for name in calendar.month_name[1:]]

_PARTS = (
    r"(?i)^(?<date>.+?)(?:(?:T|,?\s+(?:at\s+)?)(?<hour>[0-9]{1,2}):(?<minute>[0-5][0-9])"
    r"(?::(?<second>[0-5][0-9])(?:[.,](?<fraction>[0-9]+))?)?\s*(?:(?<half>[ap])\.?m\.?)?\s*"
    r"(?<utc>Z|UTC|GMT)?(?:(?<sign>[+-])(?<hours>[01]?[0-9])(?::?(?<minutes>[0-5][0-9]))?)?)?$"
)
_ISO = r"^[12][0-9]{3}-[0-9-]{5}[T ][0-9:]{6}[0-5][0-9](\.[0-9]+)?"
_UNIX = r"^[0-9]{9,13}([.,][0-9]*)?$"
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+")
_DIGITS = re.compile(r"(\d{1,4})([-/.]) ?(\d\d?)\2 ?(\d{1,4})\.?", re.ASCII)
_COMPACT = re.compile(r"([12]\d{3})()(\d\d)(\d\d)", re.ASCII)
_DAY_FIRST = re.compile(
    r"(\d\d?)(?:st|nd|rd|th)?\.?[ -]([a-z]{3,9})\.?,?[ -](\d{4}|\d\d)", re.ASCII
)
_MONTH_FIRST = re.compile(r"([a-z]{3,9})\.? (\d\d?)(?:st|nd|rd|th)?,? (\d{4})", re.ASCII)


def read_times(reader: Reader, parameters: Sequence[str] = TIMES) -> dict[str, Ints]:
    """Read these columns of times, by parameter. A blank, or a bad time, becomes UNTIMED."""
    zone = checked_zone(reader.options.timezone)
    columns = {p: column for p in parameters if (column := reader.layout.one(p)) is not None}
    instants = {column: _instants(reader.table.column(column), zone) for column in columns.values()}
    parts = {c: _split(reader, c) for c, micros in instants.items() if micros is None}
    days = _days(reader, parts)
    read = {
        c: _read(reader, c, parts[c], days, zone) if t is None else t for c, t in instants.items()
    }
    return {parameter: read[column] for parameter, column in columns.items()}


def has_zones(reader: Reader, column: int) -> bool:
    """Say whether any time in a column names an instant, whatever zone it is read in."""
    if (dtype := reader.table.column(column).dtype).is_temporal():
        return isinstance(dtype, pl.Datetime) and dtype.time_zone is not None
    if reader.factor(column).texts.str.contains(_UNIX).any():
        return True
    return _split(reader, column)["offset"].is_not_null().any()


def checked_zone(name: str | None) -> str:
    name = "UTC" if name is None or name.upper() in ("UTC", "Z") else name
    try:
        pl.Series([0], dtype=pl.Datetime).dt.replace_time_zone(ZoneInfo(name).key)
    except (ZoneInfoNotFoundError, ValueError, OSError, pl.exceptions.PolarsError):
        message = f"{quoted(name)} is not a time zone's name, such as UTC or Europe/Paris"
        raise Invalid.at("timezone", message) from None
    return name


def _instants(cells: pl.Series, zone: str) -> Ints | None:
    """Parse a column in one step if it has only typed or ISO times within 1,000 years of 1970."""
    if isinstance(cells.dtype, pl.Datetime):
        times = cells
    elif cells.dtype == pl.Date:
        times = cells.cast(pl.Datetime("us"), strict=False)
    elif cells.dtype != pl.String:
        return None
    elif cells.str.contains(_ISO + "(Z|[+-][01][0-9]:[0-9]{2})$").all():
        times = cells.str.to_datetime("%+", time_unit="us", strict=False, cache=False)
    elif cells.str.contains(_ISO + "$").all():
        form = f"%Y-%m-%d{cells.drop_nulls()[0][10]}%H:%M:%S%.f"
        times = cells.str.to_datetime(form, time_unit="us", strict=False, cache=False)
    else:
        return None
    ends = times[[times.arg_min() or 0, times.arg_max() or 0]]
    if (ends.dt.epoch("ms").abs() > 365_000 * DAY // 1000).any():
        return None
    if isinstance(times.dtype, pl.Datetime) and times.dtype.time_zone is None and zone != "UTC":
        times = times.dt.replace_time_zone(zone, ambiguous="null", non_existent="null")
    if times.null_count() > cells.null_count():
        return None
    return times.dt.epoch("us").fill_null(UNTIMED).to_numpy()


def _split(reader: Reader, column: int) -> pl.DataFrame:
    """Split each distinct text into its date, its time of day and its offset, if it has one."""

    def number(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Int64).fill_null(0)

    hour, half = number("hour"), pl.col("half").str.to_lowercase()
    hour = (
        pl.when(half.is_null() & (hour < 24))
        .then(hour)
        .when(hour.is_between(1, 12))
        .then(hour % 12 + (half == "p") * 12)
    )
    fraction = pl.col("fraction").str.head(6).str.pad_end(6, "0").cast(pl.Int64).fill_null(0)
    offset = (number("hours") * 60 + number("minutes")) * 60 * SECOND
    offset = offset * pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    parts = reader.factor(column).texts.str.extract_groups(_PARTS).struct.unnest()
    return parts.select(
        pl.col("date").fill_null(""),
        clock=((hour * 60 + number("minute")) * 60 + number("second")) * SECOND + fraction,
        offset=pl.when(pl.col("utc").is_not_null() | pl.col("sign").is_not_null()).then(offset),
    )


def _days(reader: Reader, parts: dict[int, pl.DataFrame]) -> dict[str, int]:
    """Read each distinct date, in the one order of day and month that suits the whole file."""
    orders = [reader.options.date_order] if reader.options.date_order else list(ORDERS)
    readings: dict[str, dict[str, date]] = {}
    source = {}
    for column, frame in parts.items():
        dates = frame["date"].unique(maintain_order=True)
        for text in dates.filter(~dates.str.contains(r"^([0-9]{5}|[0-9]{9,13})([.,][0-9]*)?$")):
            if found := {order: day for order in orders if (day := _date(text, order))}:
                readings[text], source[text] = found, column
    suited = [order for order in orders if all(order in found for found in readings.values())]
    # Year-first is the last resort: 04/03/25 is not in 2004.
    suited = [order for order in suited if order != "ymd"] or suited
    for text, found in readings.items():
        if len({found.get(order) for order in suited or ORDERS[:2]}) > 1:
            column = source[text]
            holds = (parts[column]["date"] == text).to_numpy()
            doubt = "could be day first or month first"
            doubt = doubt if suited else "is not in the order of the other dates"
            row = int(reader.factor(column).rows_where(holds)[0])
            advice = "give {date_order:dmy} or {date_order:mdy}"
            cause = Cause("ambiguous", f"{quoted(text)} {doubt}", advice)
            raise Invalid.at(reader.locations.cell(row, column), cause)
    order = suited[0] if suited else ORDERS[0]
    return {text: (found[order] - EPOCH).days for text, found in readings.items() if order in found}


def _date(text: str, order: str) -> date | None:
    text = _WEEKDAY.sub("", text.lower())
    if found := _DIGITS.fullmatch(text) or _COMPACT.fullmatch(text):
        first, mark, second, third = found.groups()
        # Dates written with dots never have the month first.
        order = "ymd" if len(first) > 2 else "dmy" if (mark, order) == (".", "mdy") else order
        year, month, day = ((first, second, third)[order.index(part)] for part in "ymd")
    elif found := _DAY_FIRST.fullmatch(text):
        day, month, year = found.groups()
    elif found := _MONTH_FIRST.fullmatch(text):
        month, day, year = found.groups()
    else:
        return None
    if not month.isdigit():
        month = next((str(i + 1) for i, name in enumerate(MONTHS) if name.startswith(month)), "0")
    if len(year) not in (2, 4) or len(day) > 2:
        return None
    century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
    try:
        result = date(century + int(year), int(month), int(day))
    except ValueError:
        return None
    return result if FIRST_DAY <= result <= LAST_DAY else None


def _read(
    reader: Reader, column: int, parts: pl.DataFrame, days: dict[str, int], zone: str
) -> Ints:
    cells = reader.factor(column)
    serial, unix = _counts(reader, column)
    day = pl.col("date").replace_strict(
        pl.Series(list(days), dtype=pl.String),
        pl.Series(list(days.values()), dtype=pl.Int64),
        default=None,
    )
    local = parts.select(day * DAY + pl.col("clock")).to_series().fill_null(serial)
    zoned = local.cast(pl.Datetime("us")).dt.replace_time_zone(
        zone, ambiguous="null", non_existent="null"
    )
    micros = (local - parts["offset"]).fill_null(zoned.dt.epoch("us")).fill_null(unix)
    blank = reader.blank(cells.texts)

    def why(row: int) -> str:
        text, order = quoted(cells[row]), reader.options.date_order
        if local[int(cells.codes[row])] is not None:
            return f"{text} is skipped or repeated as the clocks change in {zone}: add its offset"
        under = f" in the order {order}" if order else ""
        return f"{text} is not a date or a time{under}; write it as 2025-03-31 or 2025-03-31T14:30Z"

    reader.reject(cells.rows_where(micros.is_null().to_numpy() & ~blank), [column], why)
    return np.where(blank, UNTIMED, micros.fill_null(UNTIMED).to_numpy())[cells.codes]


def _counts(reader: Reader, column: int) -> tuple[pl.Series, pl.Series]:
    """Read bare numbers: a spreadsheet's days as local times, and Unix times as instants."""
    texts = reader.factor(column).texts
    count = pl.lit(loose_numbers(texts))
    days = count - (EPOCH - SPREADSHEET_EPOCH).days
    read = pl.select(
        days=pl.when(count.is_between(25_569, 73_050)).then((days * 86_400_000).round() * 1000),
        unix=pl.when(count.is_between(5e8, 4e9))
        .then((count * SECOND).round())
        .when(count.is_between(5e11, 4e12))
        .then((count * 1000).round()),
    ).cast(pl.Int64)
    for name, what in ("days", "a spreadsheet's days since 1900"), ("unix", "Unix times"):
        if read[name].is_not_null().any():
            reader.note(
                f"Read the numbers in column {quoted(reader.table.names[column])} as {what}."
            )
    return read["days"], read["unix"]
