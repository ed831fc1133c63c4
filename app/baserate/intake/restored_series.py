"""Checks the series of an export, its observations, and the events that belong to a series."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from baserate.errors import Invalid
from baserate.intake.observations import Observed
from baserate.intake.series import (
    DECLARED_SERIES,
    declared,
    is_numbered,
    off_grid,
    other_times,
    placed,
    time_of,
)
from baserate.model.event_table import Events
from baserate.model.export import (
    EVENTS,
    OBSERVATIONS,
    SERIES,
    ExportedEvent,
    ExportedObservations,
    ExportedSeries,
    location_in,
)
from baserate.model.requests import SeriesChange, no_series
from baserate.model.series import MOST_SERIES, MOST_STEPS, Catalogue, Observations, Series
from baserate.model.times import UNTIMED, to_micros
from baserate.scoring.arrays import Ints

_UNSETTLED = "a series with an event or an observation needs a start"


def restored_series(entries: Sequence[ExportedSeries]) -> dict[str, Series]:
    if len(entries) > MOST_SERIES:
        raise Invalid.at(SERIES, f"a tournament holds at most {MOST_SERIES:,} series")
    series = {}
    for key, entry in enumerate(entries):
        definition = SeriesChange.model_construct(
            **{name: getattr(entry, name) for name in DECLARED_SERIES}
        )
        one = declared(Series(entry.id), definition, location_in(SERIES, key))
        series[entry.id] = replace(one, key=key, created_at=to_micros(entry.created_at))
    return series


def restored_links(
    events: Events,
    entries: Sequence[ExportedEvent],
    series: Mapping[str, Series],
    catalogue: Catalogue,
) -> Events:
    """Give the events of series their series, times, origins and horizons."""
    links = []
    for row, entry in enumerate(entries):
        if entry.series is None and entry.time is None and entry.origin is None:
            continue
        location = location_in(EVENTS, row)
        if entry.series is None or entry.time is None or entry.origin is None:
            raise Invalid.at(f"{location}/series", "series, time and origin go together")
        if (one := series.get(entry.series)) is None or one.start is None:
            raise Invalid.at(f"{location}/series", _UNSETTLED if one else no_series(entry.series))
        times = (
            time_of(one, entry.time, f"{location}/time"),
            time_of(one, entry.origin, f"{location}/origin"),
        )
        links.append((row, one.key, *times))
    if not links:
        return events
    rows, keys, time, origin = np.array(links).T

    def location_of(name: str, at: int) -> str:
        return f"{location_in(EVENTS, rows[at])}/{name}"

    position = _positions(catalogue, keys, time, partial(location_of, "time"))
    start = _positions(catalogue, keys, origin, partial(location_of, "origin"))
    if (far := np.abs(position - start) > MOST_STEPS).any():
        raise Invalid.at(
            location_of("origin", int(far.argmax())),
            f"is over {MOST_STEPS:,} steps from the time",
        )
    columns = {"series": np.full(len(events), -1)} | {
        name: np.full(len(events), UNTIMED) for name in ("time", "origin", "horizon")
    }
    for column, values in zip(
        columns.values(), (keys, time, origin, position - start), strict=True
    ):
        column[rows] = values
    return events.changed(**columns)


def restored_observations(
    entries: ExportedObservations | None,
    series: Mapping[str, Series],
    catalogue: Catalogue,
    latest: int,
) -> Observed | None:
    if entries is None or not len(entries.value):
        return None

    def location(row: int, column: str = "time") -> str:
        return f"{OBSERVATIONS}, row {row + 1}, column {column}"

    for code, id in enumerate(entries.ids):
        if id not in series or series[id].start is None:
            raise Invalid.at(
                location(int((entries.series == code).argmax()), "series"),
                _UNSETTLED if id in series else no_series(id),
            )
    keys = np.array([series[id].key for id in entries.ids])[entries.series]
    if (other := (catalogue.column(is_numbered) > 0)[keys] != entries.numbered).any():
        raise Invalid.at(location(row := int(other.argmax())), other_times(catalogue[keys[row]]))
    if (future := entries.signed.received_at > latest).any():
        raise Invalid.at(location(int(future.argmax()), "received_at"), "must not be in the future")
    held = Observations(
        keys,
        _positions(catalogue, keys, entries.time, location),
        entries.value,
        entries.signed.received_at,
    )
    return Observed(held, entries.time, entries.signed, 0)


def _positions(
    catalogue: Catalogue, keys: Ints, times: Ints, location: Callable[[int], str]
) -> Ints:
    positions, off = placed(catalogue, keys, times)
    if off.any():
        row = int(off.argmax())
        raise Invalid.at(
            location(row), replace(off_grid(catalogue[keys[row]], int(times[row])), advice="")
        )
    return positions
