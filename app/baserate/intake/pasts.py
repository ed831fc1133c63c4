"""Joins a backtest with the file of its series' earlier values."""

from dataclasses import replace

import numpy as np

from baserate.errors import Cause, Invalid
from baserate.model.batch import Upload
from baserate.model.series import PendingObservations, filled_in
from baserate.scoring.arrays import constant


def with_past(upload: Upload, past: Upload) -> Upload:
    """Add a second file's observations to a file of series. Those of other series are left out."""
    own, other = upload.series, past.series
    if own is None or other is None:
        text = "go with forecasts of series, and the table is read as forecasts of events"
        raise Invalid.at(
            "observations",
            Cause("invalid", text, "name its columns with {series} and {time}, and not {event}"),
        )
    if not len(other.observations):
        raise Invalid.at("observations", "have no values")
    if own.numbered != other.numbered:
        raise Invalid.at(
            "observations",
            "have times of another sort than the forecasts: dates beside whole numbers",
        )
    series, at, places = list(own.series), {each.id: row for row, each in enumerate(own.series)}, []
    for row, said in enumerate(other.series):
        places.append(place := at.get(said.id, -1))
        if place >= 0 and (said.season, said.step, said.timezone) != (
            (held := series[place]).season,
            held.step,
            held.timezone,
        ):
            series[place], cause = filled_in(held, said)
            if cause:
                raise Invalid.at(
                    other.location(row), f"the forecasts give the series {said.id!r} {cause}"
                )
    if max(places, default=-1) < 0 and own.series and other.series:
        ids = f"the first is {other.series[0].id!r}, and theirs {own.series[0].id!r}"
        raise Invalid.at("observations", f"have none of the forecasts' series: {ids}")
    earlier, later = other.observations, own.observations
    keys, time, value = np.array(places)[earlier.series], earlier.time, earlier.value
    rows = np.arange(len(keys))
    if min(places, default=0) < 0:
        rows = np.flatnonzero(keys >= 0)
        keys, time, value = keys[rows], time[rows], value[rows]
    both = PendingObservations(
        np.concatenate([keys, later.series]),
        np.concatenate([time, later.time]),
        np.concatenate([value, later.value]),
        constant(0, len(rows) + len(later)),
        later.reasons,
        lambda row: (
            earlier.location(int(rows[row])) if row < len(rows) else later.location(row - len(rows))
        ),
    )
    upload.problems.listed += past.problems.listed
    upload.problems.count += past.problems.count
    notes = list(dict.fromkeys(upload.notes + past.notes))
    return replace(upload, series=replace(own, series=series, observations=both), notes=notes)
