"""The series that a file names, with their observations and the events of their forecasts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import polars as pl

from baserate.errors import Cause, Invalid
from baserate.files.cells.numbers import Numbers
from baserate.files.cells.reader import Reader
from baserate.files.cells.series_times import read_series_times
from baserate.files.layouts.events import Keys, Named, read_ids, reject_keys
from baserate.files.limits import check_limit
from baserate.model.event_table import Events
from baserate.model.events import Definition
from baserate.model.grid import Step
from baserate.model.series import MOST_STEPS, PendingObservations, Series, StatedSeries
from baserate.model.times import UNTIMED
from baserate.scoring.arrays import Bools, Ints, Rows, constant
from baserate.scoring.keys import number_tuples, ranked
from baserate.scoring.validity import LARGEST
from baserate.wording import quoted

# The id of the one series in a table with no column of ids.
ONLY_SERIES = "y"


@dataclass(frozen=True)
class SeriesRows:
    """`columns` has each row's `series`, or −1, its `time`, and any `origin` or `horizon`."""

    stated: StatedSeries
    columns: dict[str, Ints]

    def __getitem__(self, rows: Rows) -> "SeriesRows":
        return replace(self, columns={name: each[rows] for name, each in self.columns.items()})


def read_series(reader: Reader, numbers: Numbers, observed: Bools | None) -> SeriesRows:
    """Read the series. Where rows name their events, not all need one, and some are `observed`."""
    layout, height = reader.layout, reader.table.height

    keys = Keys(constant(0, height), np.zeros(1, np.intp), {"": pl.Series([ONLY_SERIES])})
    if layout["series"]:
        keys = read_ids(reader, "series", required=observed is None)
    times = read_series_times(reader)
    linked = ~keys.blank[keys.codes] if keys.blank.any() else np.ones(height, dtype=bool)
    columns = {"time": times.time}
    if times.origin is not None:
        columns["origin"] = times.origin
        if observed is None:
            _reject_blank_origins(reader, times.origin)
    elif reader.options.horizon and layout.form:
        columns["horizon"] = _steps(reader, numbers, "horizon", least=-MOST_STEPS)
    time = list(layout["time"].values())
    reader.reject(np.flatnonzero(linked & (times.time == UNTIMED)), time, lambda row: "is blank")

    series = [Series(id, timezone=times.zone) for id in keys.ids.to_list()]
    _describe(reader, numbers, keys, series, as_tags=observed is None)
    usable = ~keys.blank
    if not reader.good.all():
        usable &= np.bincount(keys.codes[reader.good], minlength=len(series)) > 0
    code = keys.codes if usable.all() else np.where(usable, np.cumsum(usable) - 1, -1)[keys.codes]
    first, locations, own = keys.first[usable], reader.locations, list(layout["series"].values())
    stated = StatedSeries(
        series if usable.all() else list(compress(series, usable)),
        lambda at: locations.cell(int(first[at]), *own),
        _observations(
            reader, numbers, code, times.time, linked if observed is None else linked & observed
        ),
        times.numbered,
        times.floating,
    )
    return SeriesRows(stated, columns | {"series": code})


def _reject_blank_origins(reader: Reader, origin: Ints) -> None:
    """Reject forecasts that lack an origin where others have one. Rows of past values need none."""
    blank = origin == UNTIMED
    if blank.any() and not blank.all():
        forecast = np.zeros(len(origin), dtype=bool)
        for column in reader.layout.numbers.values():
            cells = reader.factor(column)
            forecast[cells.rows_where(~reader.blank(cells.texts))] = True
        columns = list(reader.layout["origin"].values())
        reader.reject(np.flatnonzero(blank & forecast), columns, lambda row: "is blank")


def name_series_events(reader: Reader, rows: SeriesRows) -> Named:
    """Make an event, with no id yet, for each series, time and origin."""
    series, *times = (rows.columns[name] for name in sorted(rows.columns, key="series".__ne__))
    codes, first = number_tuples(series.astype(np.int64) + 1, *(ranked(each)[1] for each in times))
    check_limit("events", len(first))
    columns = {
        name: each.take(first).astype(np.int64, copy=False) for name, each in rows.columns.items()
    }
    layout = reader.layout

    def name(key: int) -> str:
        parts = [*layout["series"].values(), *layout["time"].values(), *layout["origin"].values()]
        return quoted("|".join(reader.factor(column)[int(first[key])] for column in parts))

    return Named(
        codes,
        first,
        Events(len(first), [Definition("numeric")], columns),
        np.ones(len(first), bool),
        name,
    )


def link_events(reader: Reader, named: Named, rows: SeriesRows) -> Named:
    """Give events that the file names itself their series and times. Their rows must agree."""
    columns = {name: each[named.first].astype(np.int64) for name, each in rows.columns.items()}
    for name, each in rows.columns.items():
        reader.reject(
            np.flatnonzero(each != columns[name][named.codes]),
            list(reader.layout[name].values()),
            lambda row: Cause(
                "contradiction",
                f"differs from an earlier row about the same event, {named.name(named.codes[row])}",
            ),
        )
    columns |= {
        name: np.where(columns["series"] < 0, UNTIMED, each)
        for name, each in columns.items()
        if name != "series"
    }
    return replace(named, events=named.events.changed(**columns))


def _observations(
    reader: Reader, numbers: Numbers, series: Ints, time: Ints, among: Bools
) -> PendingObservations:
    column, locations = reader.layout.one("outcome"), reader.locations
    values, rows = np.zeros(0), np.zeros(0, dtype=np.intp)
    if column is not None:
        values = numbers.read(column, among=among)
        reader.reject(
            np.flatnonzero(among & (np.abs(values) > LARGEST)),
            [column],
            lambda row: "must be within ±1e100",
        )
        rows = np.flatnonzero(among & reader.good & ~np.isnan(values))
    if len(rows) < len(series):
        series, time, values = series[rows], time[rows], values[rows]
    return PendingObservations(
        series, time, values, constant(0, len(rows)), [reader.options.reason],
        lambda at: locations.cell(int(rows[at]), *reader.layout["time"].values(), column or 0),
    )  # fmt: skip


def _describe(
    reader: Reader, numbers: Numbers, keys: Keys, series: list[Series], *, as_tags: bool
) -> None:
    """Give the series their season, step and tags. A tag that varies in one goes to events."""
    layout, options = reader.layout, reader.options
    if options.season:
        seasons = _steps(reader, numbers, "season", least=1)
        for at, season in _agreed(reader, keys, "season", seasons, seasons != UNTIMED):
            series[at].season = season
    if options.horizon and not layout.form and not layout["horizon"]:
        for one in series:
            one.horizon = _constant(reader, "horizon", least=1)
    if (column := layout.one("step")) is not None:
        cells, steps, problems = reader.factor(column), {}, {}
        for code, text in enumerate(cells.texts):
            try:
                steps[code] = Step.of(text) if text else None
            except ValueError as error:
                problems[code] = str(error)
        reject_keys(reader, cells.codes, problems, [column])
        for at, code in _agreed(
            reader, keys, "step", cells.codes, (cells.texts != "").to_numpy()[cells.codes]
        ):
            series[at].step = steps[code]
    elif options.step:
        step = Step.of(options.step)
        for one in series:
            one.step = step
    if not as_tags:
        return
    tags, varying = dict(keys.parts) if len(keys.parts) > 1 else {}, {}
    for name, column in layout["tags"].items():
        cells = reader.ids(column)
        own = cells.codes[keys.first]
        if name not in ("series", "horizon") and (own[keys.codes] == cells.codes).all():
            tags[name] = cells.texts.gather(own)
        elif layout.form:
            varying[name] = column
        else:
            raise Invalid.at(
                "tags", f"{quoted(name)} varies within a series, and the file has no events to tag"
            )
    reader.layout = replace(layout, columns={**layout.columns, "tags": varying})
    for name in tags.keys() - {"series", "horizon"}:
        for one, value in zip(series, tags[name].to_list(), strict=True):
            if value:
                one.tags[name] = value


def _steps(reader: Reader, numbers: Numbers, parameter: str, *, least: int) -> Ints:
    """Read each row's whole number of steps, from a column or from the option itself."""
    if (column := reader.layout.one(parameter)) is None:
        return constant(_constant(reader, parameter, least=least), reader.table.height)
    texts = reader.factor(column)
    values, blank = numbers.parse(texts.texts, column)
    whole = (values == np.rint(values)) & (values >= least) & (values <= MOST_STEPS)
    advice = f"if the column means something else, give {{{parameter}}} with no name"
    reader.reject(
        texts.rows_where(~whole & ~blank),
        [column],
        lambda row: Cause("bad_cell", f"{quoted(texts[row])} is not {_allowed(least)}", advice),
    )
    return np.where(whole, values, UNTIMED).astype(np.int64).take(texts.codes)


def _constant(reader: Reader, parameter: str, *, least: int) -> int:
    if not least <= (steps := int(getattr(reader.options, parameter))) <= MOST_STEPS:
        raise Invalid.at(parameter, f"must be {_allowed(least)}")
    return steps


def _allowed(least: int) -> str:
    return f"a whole number of steps from {least:,} to {MOST_STEPS:,}"


def _agreed(
    reader: Reader, keys: Keys, name: str, values: Ints, stated: Bools
) -> Iterator[tuple[int, int]]:
    """Yield each series that states a value, with the value. Reject the rows that differ."""
    if not reader.layout[name]:
        return enumerate(values[: len(keys.first)].tolist())
    first, differing = reader.agreed(keys.codes, len(keys.first), values, stated)

    def why(row: int) -> Cause:
        key = int(keys.codes[row])
        other = reader.locations.row(int(first[key]))
        text = f"differs from {other}, which is about the same series, {quoted(keys.ids[key])}"
        return Cause(
            "contradiction",
            text,
            f"if the column means something else, give {{{name}}} with no name",
        )

    reader.reject(differing, list(reader.layout[name].values()), why)
    return zip(np.flatnonzero(first >= 0).tolist(), values[first[first >= 0]].tolist(), strict=True)
