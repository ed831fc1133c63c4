"""Finds the forecasts that bad rows damage in a long layout, where a forecast spans rows."""

import numpy as np
import polars as pl

from baserate.files.cells.reader import Reader, bad_ids
from baserate.files.layouts.events import Named
from baserate.files.layouts.values import ForecastValues
from baserate.model.fields import id_problem
from baserate.model.times import UNTIMED
from baserate.scoring.arrays import Bools, Ints
from baserate.scoring.keys import number_keys, number_tuples


def forecast_keys(cells: ForecastValues, named: Named, made_at: Ints | None) -> list[Ints]:
    """Return each cell's entrant, event and time, if any, as small numbers."""
    keys = [cells.entrant, named.codes[:, None]]
    if made_at is not None:
        keys.append(number_keys(made_at - UNTIMED)[0][:, None])
    return [np.broadcast_to(key, cells.values.shape).ravel() for key in keys]


def damaged_cells(
    reader: Reader, cells: ForecastValues, named: Named, made_at: Ints | None, forecast: Ints
) -> Bools:
    """Mark the cells of every forecast that has, or may have, a bad row.

    A bad row is unplaced if its entrant, event or time cannot be read. It may belong to any
    forecast that matches its readable keys and lacks its category, level or sample.
    """
    shape = cells.values.shape
    bad = np.repeat(~reader.good, shape[1])
    damaged = np.isin(forecast, forecast[bad])
    keys, item = forecast_keys(cells, named, made_at), np.broadcast_to(cells.item, shape).ravel()
    unread = _unread(reader, cells, named, made_at, keys)
    unplaced = np.flatnonzero(unread.any(axis=1) & _written(reader).ravel())
    sound = ~bad & ~np.isnan(cells.values).ravel()
    for lost in np.unique(unread[unplaced], axis=0):
        read = [key for key, is_lost in zip(keys, lost, strict=True) if not is_lost]
        group = number_tuples(np.zeros_like(item), *read)[0]
        slot, first = number_tuples(group, item)
        sought = np.unique(slot[unplaced[(unread[unplaced] == lost).all(axis=1)]])
        found = np.flatnonzero(sound & np.isin(slot, sought))
        found = found[number_tuples(forecast[found], item[found])[1]]
        has = np.bincount(forecast[found], minlength=len(forecast))
        needs = np.bincount(group[first[sought]], minlength=len(group))
        damaged |= has[forecast] < needs[group]
    return damaged


def _unread(
    reader: Reader, cells: ForecastValues, named: Named, made_at: Ints | None, keys: list[Ints]
) -> Bools:
    """Mark which of each cell's keys (entrant, event and time) could not be read reliably."""
    width = cells.values.shape[1]
    unread = [
        np.array([bool(id_problem(name)) for name in cells.entrants])[keys[0]],
        _unnamed(named)[keys[1]],
        *([] if made_at is None else [np.repeat(made_at == UNTIMED, width)]),
    ]
    # The fields of a ragged line may have shifted, so trust only keys that a good row also has.
    ragged, good = np.repeat(reader.ragged, width), np.repeat(reader.good, width)
    for lost, key in zip(unread, keys, strict=True):
        lost[ragged] |= ~np.isin(key[ragged], key[good])
    return np.column_stack(unread)


def _unnamed(named: Named) -> Bools:
    events = named.events
    if "id" not in events.texts:
        return ~events.has("series") | ~events.has("time")
    bad: Bools = bad_ids(events.ids) | (events.ids == "").to_numpy()
    return bad


def _written(reader: Reader) -> Bools:
    """Mark the non-blank cells of bad rows. Totals and one-field remarks count as blank."""
    table, columns = reader.table, reader.layout.numbers.values()
    rows = np.flatnonzero(~reader.good)
    written = np.zeros((table.height, len(columns)), dtype=bool)
    for at, column in enumerate(columns):
        texts = table.column(column).gather(rows).cast(pl.String).str.strip_chars()
        written[rows, at] = ~reader.blank(texts)
    if table.fields is not None:
        written[reader.ragged & (table.fields > 1)] = True
    written[list(table.broken)] = False
    return written
