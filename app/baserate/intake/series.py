"""Checks a series' definition and its times, and converts a series to its reply."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import numpy as np

from baserate.errors import Cause, Invalid
from baserate.model.batch import Upload
from baserate.model.grid import Grid, Step, from_local
from baserate.model.limits import LIMITS
from baserate.model.replies import SeriesReply
from baserate.model.requests import SeriesChange, SeriesTime
from baserate.model.series import ID_MARGIN, Catalogue, Series
from baserate.model.times import EARLIEST, LATEST, SECOND, UNTIMED, to_datetime, to_micros
from baserate.scoring.arrays import Bools, Ints
from baserate.scoring.keys import ranked

DECLARED_SERIES = tuple(SeriesChange.model_fields)


def declared(series: Series, change: SeriesChange, location: str) -> Series:
    """Return the series with the fields that the body gives, or refuse the result."""
    values: dict[str, Any] = {
        name: getattr(change, name) for name in change.model_fields_set - {"id"}
    }
    if "levels" in values:
        values["levels"] = tuple(values["levels"] or ())
    if "tags" in values:
        values["tags"] = values["tags"] or {}
    start = values.get("start")
    if "step" in values:
        values["step"] = Step.of(values["step"])
    series = replace(series, **values)
    if start is not None:
        series.start = time_of(series, start, f"{location}/start")
    if cause := id_problem_of(series.id):
        raise Invalid.at(f"{location}/id", cause)
    if taken := {"series", "horizon"} & series.tags.keys():
        raise Invalid.at(f"{location}/tags", f"its events have the tag {min(taken)} already")
    return series


def id_problem_of(id: str) -> str | None:
    most = LIMITS.id_length - ID_MARGIN
    return (
        f"a series' id has at most {most} characters, since its events' ids begin with it"
        if len(id) > most
        else None
    )


def time_of(series: Series, given: SeriesTime, location: str) -> int:
    """Read a time from a body. A date, or a time with no offset, is in the series' zone."""
    if isinstance(given, int) != is_numbered(series):
        raise Invalid.at(location, other_times(series))
    if isinstance(given, int):
        return given
    moment = given if isinstance(given, datetime) else datetime.combine(given, datetime.min.time())
    if moment.tzinfo is not None:
        return to_micros(moment)
    shown = to_micros(moment.replace(tzinfo=UTC))
    return (
        shown
        if series.timezone == "UTC"
        else int(from_local(np.array([shown]), series.timezone)[0])
    )


def in_own_zones(upload: Upload, stored: Mapping[str, Series]) -> Upload:
    """Move a file's times that have no zone to the zones of their stored series."""
    stated = upload.series
    if not stated or not stated.floating or all(e.timezone == "UTC" for e in stored.values()):
        return upload
    zones = np.array([*(stored.get(each.id, each).timezone for each in stated.series), "UTC"])
    names, zone = np.unique(zones, return_inverse=True)

    def moved(series: Ints, times: Ints) -> Ints:
        times = times.copy()
        for code, name in enumerate(names.tolist()):
            rows = np.flatnonzero((zone[series] == code) & (times != UNTIMED))
            distinct, which = ranked(times[rows])
            times[rows] = from_local(distinct, name)[which]
        return times

    events, values = upload.events, stated.observations
    events = events.changed(**{n: moved(events["series"], events[n]) for n in ("time", "origin")})
    values = replace(values, time=moved(values.series, values.time))
    return replace(
        upload, events=events, series=replace(stated, observations=values, floating=False)
    )


def is_numbered(series: Series) -> bool:
    return series.step is not None and series.step.unit == "number"


def other_times(series: Series) -> Cause:
    own, other = ("whole numbers", "dates")[:: 1 if is_numbered(series) else -1]
    return Cause(
        "bad_time",
        f"the series {series.id!r} has the step {series.step}, so its times are {own}, not {other}",
    )


def placed(catalogue: Catalogue, series: Ints, times: Ints) -> tuple[Ints, Bools]:
    """Return each time's position on its series' grid, and mark those that are off it."""
    positions = catalogue.on_grids(Grid.positions, series, times)
    return positions, catalogue.on_grids(Grid.times, series, positions) != times


def off_grid(series: Series, time: int) -> Cause:
    grid = series.grid
    before, after = grid.times(grid.positions(np.array([time])) + np.arange(2)).tolist()
    text = (
        f"{grid.text(time)} is off the grid of the series {series.id!r}, whose step {series.step} "
        f"goes from {grid.text(max(before, EARLIEST))} to {grid.text(min(after, LATEST))}"
    )
    by_clocks = (
        grid.step.unit not in ("number", "second")
        and min(time - before, after - time) <= 14 * 3600 * SECOND
    )
    return Cause(
        "bad_time", text, "if its days are local ones, give their {timezone}" if by_clocks else ""
    )


def series_differences(one: Series, other: Series) -> list[str]:
    """Name the declared fields in which a series differs from a stored one."""
    if one.start is None or (
        (one.step, one.timezone) == (other.step, other.timezone) and one.grid == other.grid
    ):
        one = replace(one, start=other.start)
    one, other = (replace(each, season=each.season or 1) for each in (one, other))
    return [name for name in DECLARED_SERIES if getattr(one, name) != getattr(other, name)]


def series_reply(series: Series) -> SeriesReply:
    return {
        "id": series.id,
        "step": str(series.step),
        "horizon": series.horizon,
        "season": series.season or 1,
        "levels": list(series.levels) or None,
        "title": series.title,
        "tags": series.tags,
        "start": None if series.start is None else series.grid.show(series.start),
        "timezone": series.timezone,
        "created_at": to_datetime(series.created_at),
    }
