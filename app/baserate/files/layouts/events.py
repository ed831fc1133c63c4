"""The events that a file names, and what it states about them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from baserate.errors import Cause
from baserate.files.cells.numbers import Numbers
from baserate.files.cells.reader import Reader, bad_ids
from baserate.files.columns import Columns
from baserate.files.limits import check_limit
from baserate.model.event_table import BLANKS, Events, gathered
from baserate.model.events import Definition
from baserate.model.fields import id_problem, text_problem
from baserate.model.times import UNTIMED
from baserate.scoring.arrays import Bools, Ints
from baserate.scoring.forecasts import Kind
from baserate.scoring.keys import number_tuples
from baserate.scoring.validity import LARGEST
from baserate.wording import counted, quoted


@dataclass(frozen=True)
class Keys:
    """Row i holds the texts at `codes[i]` of the `parts`, first met in row `first[codes[i]]`."""

    codes: Ints
    first: Ints
    parts: dict[str, pl.Series]

    @cached_property
    def blank(self) -> Bools:
        blank: Bools = np.logical_and.reduce(
            [(part == "").to_numpy() for part in self.parts.values()]
        )
        return blank

    @cached_property
    def ids(self) -> pl.Series:
        """Each key's parts joined, or an empty text if all are blank."""
        if len(self.parts) == 1:
            return next(iter(self.parts.values()))
        joined = pl.select(pl.concat_str(list(self.parts.values()), separator="|")).to_series()
        return joined.set(pl.Series(self.blank), "")


@dataclass(frozen=True)
class Named:
    """Row i is about the event `codes[i]`, which is first named in row `first[codes[i]]`.

    `is_new` marks the events that the tournament does not have. `name(i)` quotes one in a message.
    """

    codes: Ints
    first: Ints
    events: Events
    is_new: Bools
    name: Callable[[int], str]


def read_keys(reader: Reader, columns: Columns) -> Keys:
    cells = {name: reader.ids(column) for name, column in columns.items()}
    codes, first = number_tuples(*(column.codes for column in cells.values()))
    check_limit("events", len(first))
    return Keys(
        codes, first, {name: each.texts.gather(each.codes[first]) for name, each in cells.items()}
    )


def read_ids(reader: Reader, parameter: str, *, required: bool) -> Keys:
    """Read a parameter's columns as ids, and reject the rows whose parts do not join to one."""
    columns = reader.layout[parameter]
    keys = read_keys(reader, columns)
    problems = dict.fromkeys(np.flatnonzero(keys.blank & required).tolist(), "is blank")
    if len(columns) > 1:
        ids, whose = keys.ids, "the event's id " * (parameter == "event")
        for key in np.flatnonzero(bad_ids(ids)).tolist():
            problems[key] = f"{whose}{quoted(ids[key])} {id_problem(ids[key])}"
        for key in (~ids.is_first_distinct()).arg_true().to_list() if required else ():
            other = reader.locations.row(int(keys.first[ids.index_of(ids[key]) or 0]))
            problems.setdefault(
                key, f"joins to {quoted(ids[key])}, as different values do in {other}"
            )
    reject_keys(reader, keys.codes, problems, list(columns.values()))
    return keys


def name_events(reader: Reader, rows: Ints | None, kind: Kind, known: Events) -> Named:
    """Make an event for each id. `rows` holds the rows' positions before the `where` filter."""
    if reader.layout["event"]:
        keys = read_ids(reader, "event", required=True)
        ids, tags = keys.ids, keys.parts
        gaps = (
            np.logical_or.reduce([(part == "").to_numpy() for part in tags.values()]) & ~keys.blank
        )
        if len(gappy := np.flatnonzero(gaps & reader.good[keys.first])):
            first = reader.locations.row(int(keys.first[gappy[0]]))
            reader.note(
                f"Part of the id is blank in {counted(len(gappy), 'event')}, such as "
                f"{quoted(ids[int(gappy[0])])} in {first}."
            )
    else:
        check_limit("events", reader.table.height)
        keys = Keys(every := np.arange(reader.table.height), every, {})
        ids, tags = pl.Series((every if rows is None else rows) + 1).cast(pl.String), {}
    events, at = Events(len(ids), [Definition(kind)], texts={"id": ids}), known.find(ids)
    if (is_known := at >= 0).any():
        events = events.redefined(is_known, known.definitions, known["definition"][at[is_known]])
        if not reader.options.event:
            tags = {name: part.set(pl.Series(is_known), "") for name, part in tags.items()}
    return Named(
        keys.codes, keys.first, events.tagged(tags), ~is_known, lambda key: quoted(ids[int(key)])
    )


def reject_keys(
    reader: Reader, codes: Ints, problems: Mapping[int, str | Cause], columns: list[int]
) -> None:
    """Reject the rows whose code is a key of `problems`."""
    if problems:
        rows = np.flatnonzero(np.isin(codes, list(problems)))
        reader.reject(rows, columns, lambda row: problems[int(codes[row])])


def describe_events(
    reader: Reader, named: Named, numbers: Numbers, times: dict[str, Ints]
) -> Named:
    """Give the events their attributes. The rows of one event must agree, or be blank."""
    layout, events, columns = reader.layout, named.events, dict[str, Any]()

    def agreed(name: str, values: Any, stated: Bools) -> None:
        first = _agreed(reader, named, name, layout[name], values, stated)
        columns[name] = np.where(first >= 0, values[first], BLANKS[name])

    def texts(name: str, own: Columns, codes: Ints, distinct: pl.Series) -> pl.Series:
        first = _agreed(reader, named, name, own, codes, (distinct != "").to_numpy()[codes])
        return gathered(distinct, np.where(first >= 0, codes[first].astype(np.int64), -1))

    for name in ("opens_at", "closes_at"):
        if name in times:
            agreed(name, times[name], times[name] != UNTIMED)
    numeric = events.of_kind("numeric").any()
    for name in ("weight", "scale") if numeric or reader.options.scale else ("weight",):
        if (column := layout.one(name)) is not None:
            values = numbers.read(column)
            bad = np.flatnonzero((values <= 0) | (values > LARGEST))
            reader.reject(bad, [column], lambda row: "must be above 0, and at most 1e100")
            agreed(name, values, ~np.isnan(values))
    for name in ("reference_class", "cluster"):
        if layout[name]:
            keys = read_ids(reader, name, required=False)
            columns[name] = texts(name, layout[name], keys.codes, keys.ids)
    if (column := layout.one("title")) is not None:
        cells = reader.factor(column)
        problems = {
            key: cause for key, title in enumerate(cells.texts) if (cause := text_problem(title))
        }
        reject_keys(reader, cells.codes, problems, [column])
        columns["title"] = texts("title", layout["title"], cells.codes, cells.texts)
    tags = {}
    for tag, column in layout["tags"].items():
        cells = reader.ids(column)
        tags[tag] = texts("tags", {tag: column}, cells.codes, cells.texts)
    if again := tags.keys() & layout["event"].keys():
        own = {name: events.tag(name) for name in layout["event"]}
        tags = own | tags | {name: tags[name].fill_null(own[name]) for name in again}
        events = events.changed(tags=Events(len(events)).text("tags"))
    events = events.changed(**columns).tagged(tags)
    backward = np.flatnonzero(events["closes_at"] <= events["opens_at"]).tolist()
    late = dict.fromkeys(backward, "must be later than the event's opening")
    reject_keys(reader, named.codes, late, list(layout["closes_at"].values()))
    return replace(named, events=events)


def _agreed(
    reader: Reader, named: Named, name: str, columns: Columns, values: Any, stated: Bools
) -> Ints:
    """Return each event's first row with the attribute, or −1. Reject the rows that differ."""
    first, differing = reader.agreed(named.codes, len(named.events), values, stated)
    advice = f"if the column means something else, give {{{name}}} with no name"

    def why(row: int) -> Cause:
        key = named.codes[row]
        other = reader.locations.row(int(first[key]))
        text = f"differs from {other}, which is about the same event, {named.name(key)}"
        return Cause("contradiction", text, "" if getattr(reader.options, name) else advice)

    reader.reject(differing, list(columns.values()), why)
    return first
