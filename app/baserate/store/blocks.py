"""Blocks: a few thousand events with consecutive keys, stored as the columns of one row.

`ids` has each id between line breaks, which no id holds, so that the database can search them.
`columns` is an Arrow file of the other columns of `Events`, and `definitions` is JSON. A change to
one event rewrites its block.
"""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl
from sqlalchemy import bindparam, delete, func, or_, select, update

from baserate.model.event_table import Events
from baserate.model.events import Definition
from baserate.scoring import parallel
from baserate.scoring.arrays import constant, groups
from baserate.scoring.keys import ranked
from baserate.store import bulk
from baserate.store.database import Connection, is_postgres
from baserate.store.lookup import Lookup, TableRow
from baserate.store.tables import blocks, events

BLOCK_EVENTS = 4096
# The kind and the status of the row of `events` that stands for a block.
BLOCK = "block"
# The database searches for up to this many ids. For more, all are fetched.
MOST_SEARCHED = 8
# No event has a higher key.
LAST_KEY = 2**31 - 1

_STORED = (
    "first_time",
    "last_time",
    "first_origin",
    "last_origin",
    "ids",
    "definitions",
    "columns",
)
_HERE = blocks.c.tournament == bindparam("this")
_THIS = _HERE & (blocks.c.event == bindparam("block"))
_ITS_ROW = (events.c.tournament == bindparam("this")) & (events.c.key == bindparam("block"))
_KEYS = select(blocks.c.event).where(_HERE).order_by(blocks.c.event)
_LOAD = Lookup(
    select(blocks.c.event, blocks.c.ids, blocks.c.definitions, blocks.c["columns"])
    .where(_HERE)
    .execution_options(binary=True),
    blocks.c.event,
)
_SPANS = _KEYS.add_columns(blocks.c.last_event).where(
    blocks.c.event.between(bindparam("earliest"), bindparam("last")),
    blocks.c.last_event >= bindparam("first"),
)


def add(connection: Connection, tournament: int, new: Events) -> Events:
    """Store events that have consecutive keys and their `revision`. Return them with `block`."""
    parts = [new.take(slice(at, at + BLOCK_EVENTS)) for at in range(0, len(new), BLOCK_EVENTS)]
    spans = [(int(part["key"][0]), int(part["key"][-1])) for part in parts]
    standing = [
        (tournament, first, f"\n{first}", BLOCK, False, 0, BLOCK, int(part["revision"].max()))
        for (first, _), part in zip(spans, parts, strict=True)
    ]
    names = ("tournament", "key", "id", "kind", "ordered", "created_at", "status", "revision")
    bulk.insert(connection, events, names, standing)
    stored = parallel.each(_encode, parts, size=10 * len(new))
    rows = [(tournament, *span, *each) for span, each in zip(spans, stored, strict=True)]
    bulk.insert(connection, blocks, ("tournament", "event", "last_event", *_STORED), rows)
    return new.changed(block=new["key"] - np.arange(len(new)) % BLOCK_EVENTS)


def save(connection: Connection, tournament: int, changed: Events, revision: int) -> None:
    """Replace events in their blocks. Those that have ever had a resolution get the `revision`."""
    for rows in groups(changed["block"]):
        new = changed.take(rows)
        old = load(connection, tournament, [block := int(new["block"][0])])
        at = old.rows_of(new["key"])
        stamps = revision * ((old["revision"][at] > 0) | new.has("resolved_at"))
        source = np.arange(len(old))
        source[at] = len(old) + np.arange(len(new))
        both = Events.join([old, new.changed(revision=stamps)])
        _rewrite(connection, tournament, block, both.take(source))


def remove(connection: Connection, tournament: int, block: int, key: int) -> None:
    old = load(connection, tournament, [block])
    if len(rest := old.take(old["key"] != key)):
        _rewrite(connection, tournament, block, rest)
    else:
        connection.execute(delete(events).where(_ITS_ROW), {"this": tournament, "block": block})


def load(connection: Connection, tournament: int, keys: Sequence[int]) -> Events:
    """Return the events of the blocks with these keys, in order of key."""
    rows = sorted(_LOAD(connection, keys, this=tournament), key=lambda row: row[0])
    return Events.join(parallel.each(_decode, rows, size=10 * BLOCK_EVENTS * len(rows)))


def holding(
    connection: Connection,
    tournament: int,
    ids: Sequence[str] | pl.Series,
    origins: range | None = None,
) -> list[int]:
    """Return the keys of the blocks with any of these ids. A series' event is among `origins`."""
    query = _KEYS
    if origins is not None:
        among = (blocks.c.last_origin >= origins.start) & (blocks.c.first_origin < origins.stop)
        query = query.where(among | blocks.c.first_origin.is_(None))
    if len(ids) <= MOST_SEARCHED:
        place = func.strpos if is_postgres(connection) else func.instr
        query = query.where(or_(False, *(place(blocks.c.ids, f"\n{id}\n") > 0 for id in ids)))
        return list(connection.scalars(query, {"this": tournament}))
    rows = connection.execute(query.add_columns(blocks.c.ids), {"this": tournament}).all()
    if not rows:
        return []
    stored = pl.DataFrame(list(map(tuple, rows)), ["key", "id"], orient="row")
    stored = stored.with_columns(pl.col("id").str.split("\n")).explode("id")
    return stored.filter(pl.col("id").is_in(pl.Series(ids).implode()))["key"].unique().to_list()


def about(connection: Connection, tournament: int, first: int, last: int) -> list[int]:
    """Return the keys of the blocks that may hold a series' event about a time in this range."""
    query = _KEYS.where(blocks.c.last_time >= first, blocks.c.first_time <= last)
    return list(connection.scalars(query, {"this": tournament}))


def spans(
    connection: Connection, tournament: int, first: int = 0, last: int = LAST_KEY
) -> list[tuple[int, int]]:
    """Return the first and the last key of each block with a key from `first` to `last`."""
    among = {"this": tournament, "first": first, "last": last, "earliest": first - BLOCK_EVENTS}
    return [(row[0], row[1]) for row in connection.execute(_SPANS, among)]


def stretches(
    connection: Connection, tournament: int, first: int = 0, last: int = LAST_KEY
) -> Iterator[tuple[int, int, int | None]]:
    """Cut a range of keys at its blocks. Yield each part's ends, and its block if it is in one."""
    for block, end in spans(connection, tournament, first, last):
        if first < block:
            yield first, block - 1, None
        yield max(first, block), min(end, last), block
        first = end + 1
    if first <= last:
        yield first, last, None


def _rewrite(connection: Connection, tournament: int, block: int, whole: Events) -> None:
    this, stored = {"this": tournament, "block": block}, zip(_STORED, _encode(whole), strict=True)
    connection.execute(update(blocks).where(_THIS), this | dict(stored))
    connection.execute(
        update(events).where(_ITS_ROW), this | {"revision": int(whole["revision"].max())}
    )


def _encode(some: Events) -> tuple[Any, ...]:
    used, definition = ranked(some["definition"])
    numbers = {
        name: some[name] for name in some.numbers if some.has(name).any() and name != "block"
    }
    texts = {name: each for name, each in some.texts.items() if each.count() and name != "id"}
    frame = pl.DataFrame({**numbers, **texts, "key": some["key"], "definition": definition})
    linked = some.has("series")
    times, origins = some["time"][linked].tolist(), some["origin"].tolist() if linked.all() else []
    return (
        *(end(each, default=None) for each in (times, origins) for end in (min, max)),
        f"\n{some.ids.str.join(chr(10)).item()}\n",
        json.dumps([some.definitions[code] for code in used.tolist()]),
        frame.write_ipc(None, compression="lz4").getvalue(),
    )


def _decode(row: TableRow) -> Events:
    block, ids, definitions, columns = row
    frame = pl.read_ipc(columns)
    texts = {each.name: each for each in frame if each.dtype == pl.String}
    numbers = {each.name: each.to_numpy() for each in frame if each.name not in texts}
    return Events(
        len(frame),
        [
            Definition(k, tuple(c), ordered, tuple(levels))
            for k, c, ordered, levels in json.loads(definitions)
        ],
        numbers | {"block": constant(block, len(frame))},
        texts | {"id": pl.Series([ids[1:-1]]).str.split("\n").explode()},
    )
