"""The events that a file names, and what it states about them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from baserate.errors import Cause
from baserate.files.cells.factors import number_tuples
from baserate.files.cells.numbers import Numbers
from baserate.files.cells.reader import Reader
from baserate.files.columns import Columns
from baserate.files.limits import check_limit
from baserate.model.events import Event
from baserate.model.fields import id_problem, text_problem
from baserate.model.times import UNTIMED
from baserate.scoring.arrays import Bools, Ints
from baserate.scoring.forecasts import Kind
from baserate.scoring.validity import LARGEST
from baserate.wording import counted, quoted


@dataclass(frozen=True)
class Keys:
    """Row i holds the texts `parts[codes[i]]`, first met in row `first[codes[i]]`."""

    codes: Ints
    first: Ints
    parts: list[tuple[str, ...]]


@dataclass(frozen=True)
class Named:
    """Row i is about `events[codes[i]]`, which is first named in row `first[codes[i]]`."""

    codes: Ints
    first: Ints
    events: list[Event]


def read_keys(reader: Reader, columns: Columns) -> Keys:
    cells = [reader.ids(column) for column in columns.values()]
    codes, first = number_tuples(*(column.codes for column in cells))
    check_limit("forecasts", len(first))
    texts = (column.texts.gather(column.codes[first]).to_list() for column in cells)
    return Keys(codes, first, list(zip(*texts, strict=True)))


def name_events(reader: Reader, rows: Ints | None, kind: Kind, known: Mapping[str, Event]) -> Named:
    """Make an event for each id. `rows` holds the rows' positions before the `where` filter."""
    columns = reader.layout["event"]
    if not columns:
        codes = np.arange(reader.table.height)
        check_limit("forecasts", len(codes))
        ids = ((codes if rows is None else rows) + 1).astype(str).tolist()
        events = [Event(id, known[id].kind if id in known else kind) for id in ids]
        return Named(codes, codes, events)
    keys = read_keys(reader, columns)
    ids, names = list(map("|".join, keys.parts)), list(columns)
    problems = _id_problems(reader, keys, ids)
    tags = [dict(zip(names, parts, strict=True)) for parts in keys.parts]
    gaps = [key for key, parts in enumerate(keys.parts) if key not in problems and "" in parts]
    for key in gaps:
        tags[key] = {name: part for name, part in tags[key].items() if part}
    events = [
        Event(id, known[id].kind, tags=own if reader.options.event else {})
        if id in known
        else Event(id, kind, tags=own)
        for id, own in zip(ids, tags, strict=True)
    ]
    reject_keys(reader, keys.codes, problems, list(columns.values()))
    if gaps:
        reader.note(
            f"Part of the id is blank in {counted(len(gaps), 'event')}, such as "
            f"{quoted(events[gaps[0]].id)} in {reader.locations.row(int(keys.first[gaps[0]]))}."
        )
    return Named(keys.codes, keys.first, events)


def _id_problems(reader: Reader, keys: Keys, ids: list[str]) -> dict[int, str]:
    """Find the keys that do not make a valid id once their parts are joined."""
    problems = {key: "is blank" for key, parts in enumerate(keys.parts) if not any(parts)}
    seen: dict[str, int] = {}
    for key, id in enumerate(ids if len(reader.layout["event"]) > 1 else ()):
        if key in problems:
            continue
        if cause := id_problem(id):
            problems[key] = f"the event's id {quoted(id)} {cause}"
        elif seen.setdefault(id, key) != key:
            other = reader.locations.row(int(keys.first[seen[id]]))
            problems[key] = f"joins to {quoted(id)}, as different values do in {other}"
    return problems


def reject_keys(
    reader: Reader, codes: Ints, problems: Mapping[int, str | Cause], columns: list[int]
) -> None:
    """Reject the rows whose code is a key of `problems`."""
    if problems:
        rows = np.flatnonzero(np.isin(codes, list(problems)))
        reader.reject(rows, columns, lambda row: problems[int(codes[row])])


def describe_events(reader: Reader, named: Named, numbers: Numbers, times: dict[str, Ints]) -> None:
    """Give the events their attributes. The rows of one event must agree, or be blank."""
    layout = reader.layout
    for name in ("opens_at", "closes_at"):
        if name in times:
            _set(reader, named, name, times[name], times[name] != UNTIMED)
    numeric = any(event.kind == "numeric" for event in named.events)
    for name in ("weight", "scale") if numeric or reader.options.scale else ("weight",):
        if (column := layout.one(name)) is not None:
            values = numbers.read(column)
            bad = np.flatnonzero((values <= 0) | (values > LARGEST))
            reader.reject(bad, [column], lambda row: "must be above 0, and at most 1e100")
            _set(reader, named, name, values, ~np.isnan(values))
    for name in ("reference_class", "cluster"):
        if layout[name]:
            keys = read_keys(reader, layout[name])
            ids = ["|".join(parts) if any(parts) else "" for parts in keys.parts]
            problems = {
                key: cause for key, id in enumerate(ids) if id and (cause := id_problem(id))
            }
            reject_keys(reader, keys.codes, problems, list(layout[name].values()))
            for event, text in _texts(reader, named, name, layout[name], keys.codes, ids):
                setattr(event, name, text)
    if (column := layout.one("title")) is not None:
        cells = reader.factor(column)
        titles = cells.texts.to_list()
        problems = {
            key: cause for key, title in enumerate(titles) if (cause := text_problem(title))
        }
        reject_keys(reader, cells.codes, problems, [column])
        for event, text in _texts(reader, named, "title", layout["title"], cells.codes, titles):
            event.title = text
    for tag, column in layout["tags"].items():
        cells = reader.ids(column)
        texts = cells.texts.to_list()
        for event, text in _texts(reader, named, "tags", {tag: column}, cells.codes, texts):
            event.tags[tag] = text
    problems = {
        key: "must be later than the event's opening"
        for key, event in enumerate(named.events)
        if event.opens_at is not None
        and event.closes_at is not None
        and event.closes_at <= event.opens_at
    }
    reject_keys(reader, named.codes, problems, list(layout["closes_at"].values()))


def _set(reader: Reader, named: Named, name: str, values: Any, stated: Bools) -> None:
    for event, row in _agreed(reader, named, name, reader.layout[name], values, stated):
        setattr(event, name, values[row].item())


def _texts(
    reader: Reader, named: Named, name: str, columns: Columns, codes: Ints, texts: list[str]
) -> list[tuple[Event, str]]:
    stated = np.array([bool(text) for text in texts])[codes]
    agreed = _agreed(reader, named, name, columns, codes, stated)
    return [(event, texts[codes[row]]) for event, row in agreed]


def _agreed(
    reader: Reader, named: Named, name: str, columns: Columns, values: Any, stated: Bools
) -> list[tuple[Event, int]]:
    """Return the first row that states the attribute for each event. Reject rows that differ."""
    first, differing = reader.agreed(named.codes, len(named.events), values, stated)
    advice = f"if the column means something else, give {{{name}}} with no name"

    def why(row: int) -> Cause:
        key = named.codes[row]
        other, event = reader.locations.row(int(first[key])), quoted(named.events[key].id)
        text = f"differs from {other}, which is about the same event, {event}"
        return Cause("contradiction", text, "" if getattr(reader.options, name) else advice)

    reader.reject(differing, list(columns.values()), why)
    return [
        (event, row) for event, row in zip(named.events, first.tolist(), strict=True) if row >= 0
    ]
