"""Gathers a file's cells into forecasts."""

from dataclasses import dataclass, fields, replace

import numpy as np

from baserate.errors import Cause, Location, Problem
from baserate.files.cells.reader import Reader
from baserate.files.layouts.events import Named
from baserate.files.layouts.long_rows import damaged_cells, forecast_keys
from baserate.files.layouts.values import ForecastValues
from baserate.files.limits import check_limit
from baserate.files.table import Locations
from baserate.model.batch import Batch, Part
from baserate.model.times import UNTIMED
from baserate.scoring import parallel
from baserate.scoring.arrays import Bools, Floats, Ints, Rows, constant, opens_run, starts_of
from baserate.scoring.forecasts import Forecasts, Form
from baserate.scoring.keys import number_keys, number_tuples
from baserate.wording import counted


@dataclass(frozen=True)
class FlatValues:
    """A file's numbers in one flat list, each with its source `cell` and its `forecast`."""

    cell: Ints
    forecast: Ints
    item: Ints
    value: Floats

    def __getitem__(self, rows: Rows) -> "FlatValues":
        return FlatValues(*(getattr(self, field.name)[rows] for field in fields(self)))


def gather(
    reader: Reader, form: Form, cells: ForecastValues, named: Named, made_at: Ints | None
) -> Batch:
    """Return the forecasts of the good rows, in the order in which the file starts them."""
    shape, blank = cells.values.shape, np.isnan(cells.values)
    if blank.any():
        _note_blanks(reader, blank & reader.good[:, None])
    entrants = cells.entrants
    keep = ~blank & reader.good[:, None]
    is_single = form in (Form.PROBABILITY, Form.POINT) and shape[1] == 1
    row: Ints | None = None
    if (is_single or form == Form.QUANTILES) and reader.layout.item is None and keep.all():
        # The usual table has one forecast in each row, and so needs no gathering.
        check_limit("forecasts", shape[0])
        forecasts = Forecasts.dense(form, cells.values if is_single else _beside_levels(cells))
        entrant, event = np.broadcast_to(cells.entrant[:, 0], shape[0]), named.codes
        column = None
    else:
        entries = _entries(reader, form, cells, named, made_at, keep.ravel())
        opens = np.flatnonzero(opens_run(entries.forecast))
        if not len(opens):
            return Batch.empty()
        check_limit("forecasts", len(opens))
        forecasts = _pack(form, entries, np.diff(opens, append=len(entries.cell)), cells.levels)
        row, column = np.divmod(entries.cell[opens], shape[1])
        entrants, entrant = _in_use(entrants, np.broadcast_to(cells.entrant, shape)[row, column])
        event = named.codes[row]
        made_at = None if made_at is None else made_at[row]
    return Batch(
        entrants,
        named.events.ids,
        entrant,
        event,
        constant(UNTIMED, len(event)) if made_at is None else made_at,
        forecasts,
        _Locator(reader.locations, _columns(reader), row, column),
        cells.labels,
    )


def _in_use(ids: list[str], codes: Ints) -> tuple[list[str], Ints]:
    """Keep the ids that these codes name, in order of first mention, and renumber the codes."""
    renumbered, first = number_keys(codes)
    return [ids[code] for code in codes[first].tolist()], renumbered


def _beside_levels(cells: ForecastValues) -> Floats:
    numbers = np.empty((len(cells.values), 2, len(cells.levels)))

    def fill(rows: slice) -> None:
        numbers[rows, 0], numbers[rows, 1] = cells.levels, cells.values[rows]

    parallel.in_parts(fill, len(numbers), size=numbers.size)
    return numbers.reshape(len(numbers), -1)


def _entries(
    reader: Reader,
    form: Form,
    cells: ForecastValues,
    named: Named,
    made_at: Ints | None,
    keep: Bools,
) -> FlatValues:
    """Return the cells to `keep`, in order of forecast."""
    shape = cells.values.shape
    cell = np.arange(cells.values.size, dtype=np.int32)
    item = np.broadcast_to(cells.item, shape).ravel()
    if reader.layout.item is None:
        forecast = cell if form in (Form.PROBABILITY, Form.POINT) else cell // shape[1]
        entries = FlatValues(cell, forecast, item, cells.values.ravel())
        return entries if keep.all() else entries[keep]
    forecast = number_tuples(*forecast_keys(cells, named, made_at))[0]
    entries = FlatValues(cell, forecast, item, cells.values.ravel())
    if not reader.good.all():
        damaged = keep & damaged_cells(reader, cells, named, made_at, forecast)
        keep &= ~damaged
        if count := len(np.unique(forecast[damaged])):
            forecasts = counted(count, "forecast")
            reader.note(f"Left out {forecasts} that a bad row belongs to, or may belong to.")
    entries = entries if keep.all() else entries[keep]
    if (entries.forecast[1:] < entries.forecast[:-1]).any():
        entries = entries[np.argsort(entries.forecast, kind="stable")]
    return _without_repeats(reader, entries, named, made_at)


@dataclass(frozen=True)
class _Locator:
    """Says where a forecast starts. Without `row` and `column`, forecast i is in row i."""

    locations: Locations
    columns: dict[str, list[int]]
    row: Ints | None
    column: Ints | None

    def __call__(self, forecast: int, part: Part) -> Location:
        columns = self.columns[part]
        if (own := self.columns["entrant_columns"]) and part in ("entrant", "forecast"):
            columns = [own[0 if self.column is None else self.column[forecast]]]
        row = forecast if self.row is None else int(self.row[forecast])
        return self.locations.cell(row, *columns)


def _columns(reader: Reader) -> dict[str, list[int]]:
    layout = reader.layout
    parts = ("entrant", "event", "made_at", "entrant_columns")
    columns = {part: list(layout[part].values()) for part in parts}
    return columns | {
        "event": columns["event"] or list(layout["time"].values()),
        "forecast": list(layout.numbers.values()),
    }


def _note_blanks(reader: Reader, blank: Bools) -> None:
    # A table that was gathered from other files has gaps that those files do not have.
    if (count := int(np.count_nonzero(blank))) and not reader.table.gathered:
        row, column = divmod(int(blank.argmax()), blank.shape[1])
        location = reader.locations.cell(row, list(reader.layout.numbers.values())[column])
        reader.note(f"Left out {counted(count, 'blank forecast cell')}, the first at {location}.")


def _without_repeats(
    reader: Reader, entries: FlatValues, named: Named, made_at: Ints | None
) -> FlatValues:
    """Drop a forecast's duplicate rows. If they differ, the later wins only if they are timed."""
    if (opens_run(entries.forecast)[1:] | (entries.item[1:] > entries.item[:-1])).all():
        return entries
    slot, first = number_tuples(entries.forecast, entries.item)
    if len(first) == len(slot):
        return entries
    columns = list(reader.layout.numbers.values())
    row = entries.cell // len(columns)
    differs = entries.value != entries.value[first][slot]
    timed = np.zeros(len(row), dtype=bool) if made_at is None else made_at[row] != UNTIMED
    conflicts = np.flatnonzero(differs & ~timed)

    def describe(index: int) -> Problem:
        entry = conflicts[index]
        here, there = int(row[entry]), int(row[first[slot[entry]]])
        text = (
            f"conflicts with {reader.locations.row(there)}, which has the same entrant, the same "
            f"event ({named.name(named.codes[here])}) and the same "
            f"{reader.text(here, reader.layout.item or 0)}"
        )
        advice = (
            "add a column to {event} if they are different events, or give {made_at} if one "
            "revises the other"
        )
        location = reader.locations.cell(here, columns[entries.cell[entry] % len(columns)])
        return Problem.at(location, Cause("contradiction", text, advice))

    reader.problems.report(range(len(conflicts)), describe)
    if replaced := int(np.count_nonzero(differs & timed)):
        reader.note(
            f"At equal times the later line stands, as it did for {counted(replaced, 'row')}."
        )
    last = np.zeros(len(first), dtype=np.int64)
    np.maximum.at(last, slot, np.arange(len(slot)))
    entries = replace(entries[first], value=entries.value[last])
    return entries[~np.isin(entries.forecast, entries.forecast[slot[conflicts]])]


def _pack(form: Form, entries: FlatValues, width: Ints, levels: Floats) -> Forecasts:
    if form not in (Form.QUANTILES, Form.PROBABILITIES):
        return Forecasts.packed(form, width, np.require(entries.value, requirements="W"))
    items = levels[entries.item] if form == Form.QUANTILES else entries.item
    if width.min() == width.max():
        halves = [half.reshape(len(width), -1) for half in (items, entries.value)]
        return Forecasts.dense(form, np.hstack(halves, dtype=np.float64))
    values = np.empty(2 * len(items))
    at = np.repeat(starts_of(width), width)
    at += np.arange(len(items))
    values[at] = items
    at += np.repeat(width, width)
    values[at] = entries.value
    return Forecasts.packed(form, 2 * width, values)
