"""The events of series, which make themselves: their origins, horizons, ids and closes."""

from dataclasses import replace

import numpy as np
import polars as pl

from baserate.errors import Cause
from baserate.intake.series import is_numbered, off_grid, placed
from baserate.model.event_table import Events
from baserate.model.events import Definition
from baserate.model.grid import Grid
from baserate.model.series import Catalogue, Series
from baserate.model.times import NEVER
from baserate.scoring.arrays import Bools, Ints, constant
from baserate.scoring.keys import number_tuples, ranked


def with_ids(events: Events, catalogue: Catalogue) -> Events:
    """Name events by their series, time and horizon, as in `sales|2027-01-31|7`."""
    keys, series = ranked(events["series"])
    (grids, grid), time, horizon = catalogue.grids, events["time"], events["horizon"]
    grid = grid.take(events["series"])
    ending, first = number_tuples(grid, ranked(time)[1], horizon)
    parts = zip(*(each[first].tolist() for each in (grid, time, horizon)), strict=True)
    endings = pl.Series(
        [f"|{grids[on].text(at)}|{steps}" for on, at, steps in parts], dtype=pl.String
    )
    names = pl.Series([catalogue[key].id for key in keys.tolist()], dtype=pl.String)
    return events.changed(id=names.gather(series) + endings.gather(ending))


def with_levels(events: Events, catalogue: Catalogue) -> Events:
    """Give events the levels of their series, if it has any."""
    codes: dict[tuple[float, ...], int] = {(): 0}
    code = catalogue.column(lambda series: codes.setdefault(series.levels, len(codes))).take(
        events["series"]
    )
    if not code.any():
        return events
    return events.redefined(
        code > 0, [Definition("numeric", levels=each) for each in codes], code[code > 0]
    )


def closes(events: Events, catalogue: Catalogue) -> Ints:
    """Return when each event's horizon would fall, a step after its origin; NEVER if numbered."""
    series, origin = events["series"], events["origin"]
    after = catalogue.on_grids(
        Grid.times, series, catalogue.on_grids(Grid.positions, series, origin) + 1
    )
    return np.where(catalogue.column(is_numbered).take(series), NEVER, after)


def live_events(series: Ints, time: Ints, catalogue: Catalogue, now: int) -> tuple[Events, Bools]:
    """Return the events that forecasts of these times are on now, and mark those that cannot be."""
    position, off = placed(catalogue, series, time)
    latest = catalogue.on_grids(Grid.positions, series, np.full(len(series), now))
    most = catalogue.column(lambda each: 0 if is_numbered(each) else each.horizon or 0)
    refused = off | (time <= now) | (position - latest > most.take(series))
    origin = catalogue.on_grids(Grid.times, series, latest)
    numbers = {"series": series, "time": time, "origin": origin, "opens_at": origin}
    numbers |= {
        "horizon": np.where(refused, 0, position - latest),
        "created_at": constant(now, len(series)),
    }
    events = Events(len(series), [Definition("numeric")], numbers)
    events = events.changed(closes_at=closes(events, catalogue))
    return with_levels(with_ids(events, catalogue), catalogue), refused


def live_problem(series: Series, time: int, now: int) -> Cause:
    """Say why `live_events` refuses a forecast."""
    grid, name = series.grid, f"the series {series.id!r}"
    if is_numbered(series):
        return Cause("not_open", f"{name} counts its times, so no clock tells a forecast's horizon")
    position, latest = grid.positions(np.array([time, now])).tolist()
    if grid.times(np.array([position]))[0] != time:
        return replace(off_grid(series, time), advice="")
    if time <= now:
        return Cause("not_open", f"{grid.text(time)} has passed, so {name} takes no forecast of it")
    if series.horizon is None:
        return Cause(
            "not_open", f"{name} takes no live forecasts until an organiser gives it a horizon"
        )
    ahead = f"{grid.text(time)} is {position - latest:,} steps ahead"
    return Cause("not_open", f"{ahead}, and {name} has a horizon of {series.horizon:,}")
