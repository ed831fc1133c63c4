"""Queries on events, whether each has a row of its own or lies in a block."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from operator import attrgetter
from typing import Literal

import numpy as np
import polars as pl
from sqlalchemy import bindparam, case, delete, func, select, update

from baserate.model.event_table import Events
from baserate.model.events import EVENT_STATUSES, Event, Status
from baserate.model.limits import LIMITS
from baserate.scoring.arrays import Bools, Ints
from baserate.store import blocks, bulk, tournaments
from baserate.store.database import Connection, is_postgres, now
from baserate.store.lookup import Lookup, TableRow
from baserate.store.tables import events

Lock = Literal["share", "update"]

# Past this many ids, it is quicker to fetch the stored ones than to send these.
MOST_SENT = 20_000

_NAMES = [field.name for field in fields(Event) if field.name != "block"]
_JSON = [_NAMES.index(name) for name in ("categories", "levels", "tags", "base_rate")]
_HERE = events.c.tournament == bindparam("this")
_IS_EVENT = events.c.kind != blocks.BLOCK
_SELECT = select(*(events.c[name] for name in _NAMES)).where(_HERE)
_ALL = _SELECT.where(_IS_EVENT).order_by(events.c.key)
# Locks are taken in order of key, and blocks' last. `+ 0` keeps the planner on the index of ids.
_IN_LOCK_ORDER = _SELECT.order_by(events.c.key + 0)
_FIND = {
    None: Lookup(_SELECT, events.c.id),
    "share": Lookup(_IN_LOCK_ORDER.with_for_update(read=True), events.c.id),
    "update": Lookup(_IN_LOCK_ORDER.with_for_update(key_share=True), events.c.id),
}
_KEYS = select(events.c.key).where(_HERE)
_LOCK = {
    "share": Lookup(_KEYS.order_by(events.c.key).with_for_update(read=True), events.c.key),
    "update": Lookup(_KEYS.order_by(events.c.key).with_for_update(key_share=True), events.c.key),
}
_BY_KEY = Lookup(_SELECT.where(_IS_EVENT), events.c.key)
_OF_SERIES = Lookup(
    _SELECT.where(events.c.time.between(bindparam("first"), bindparam("last"))), events.c.series
)
_STAMPED = _SELECT.where(events.c.revision > bindparam("since"))
# An event that has never had a resolution is in no snapshot, so its `revision` stays 0.
_UPDATE = (
    update(events)
    .where(_HERE, events.c.key == bindparam("event"))
    .values(
        revision=case(((events.c.revision > 0) | bindparam("settled"), bindparam("at")), else_=0)
    )
)
_values = attrgetter(*_NAMES)


def find(
    connection: Connection, tournament: int, ids: Sequence[str], lock: Lock | None = None
) -> dict[str, Event]:
    found = {row[0]: _event(row) for row in _FIND[lock](connection, ids, this=tournament)}
    missing = [id for id in ids if id not in found]
    if missing and (keys := blocks.holding(connection, tournament, missing)):
        if lock:
            _LOCK[lock](connection, keys, this=tournament)
        held = blocks.load(connection, tournament, keys)
        found |= {each.id: each for each in held.take(held.ids.is_in(missing).to_numpy()).objects()}
    return found


def named(
    connection: Connection, tournament: int, ids: pl.Series, origins: range | None = None
) -> Events:
    """Return the events with these ids. Those of series have one of the `origins`, if given."""
    sought = ids
    if len(ids) > MOST_SENT:
        own = connection.scalars(select(events.c.id).where(_HERE), {"this": tournament}).all()
        sought = ids.filter(ids.is_in(pl.Series(own, dtype=pl.String).implode()))
    found = _table(_FIND[None](connection, sought.to_list(), this=tournament))
    if len(found) == len(ids):
        return found
    held = blocks.load(connection, tournament, blocks.holding(connection, tournament, ids, origins))
    return (
        Events.join([found, held.take(held.ids.is_in(ids.implode()).to_numpy())])
        if len(held)
        else found
    )


def about(connection: Connection, tournament: int, series: Ints, first: int, last: int) -> Events:
    """Return the events of these series whose time is from `first` to `last`."""
    rows = _OF_SERIES(connection, series.tolist(), this=tournament, first=first, last=last)
    held = blocks.load(connection, tournament, blocks.about(connection, tournament, first, last))
    wanted = (held["time"] >= first) & (held["time"] <= last) & np.isin(held["series"], series)
    return Events.join([_table(rows), held.take(wanted)])


def lock(connection: Connection, tournament: int, found: Events) -> None:
    """Keep submissions away from events that were read under the tournament's lock."""
    if is_postgres(connection):
        own = ~found.has("block")
        for keys in found["key"][own], np.unique(found["block"][~own]):
            _LOCK["update"](connection, keys.tolist(), this=tournament)


def by_key(connection: Connection, tournament: int, keys: Sequence[int]) -> dict[int, Event]:
    found = {each.key: each for each in map(_event, _BY_KEY(connection, keys, this=tournament))}
    if len(missing := np.setdiff1d(keys, list(found))):
        spans = np.array(blocks.spans(connection, tournament, int(missing[0]), int(missing[-1])))
        starts = np.unique(spans[spans[:, 0].searchsorted(missing, side="right") - 1, 0])
        held = blocks.load(connection, tournament, starts.tolist())
        found |= {each.key: each for each in held.take(np.isin(held["key"], missing)).objects()}
    return found


def walk(
    connection: Connection,
    tournament: int,
    after: int = -1,
    at_once: int = 2000,
    status: Status | Literal["open"] | None = None,
) -> Iterator[Events]:
    """Yield events in order of key, some at a time. An `open` one takes forecasts now."""
    query, at = _ALL.limit(at_once), now(connection) if status == "open" else 0
    if status == "open":
        query = query.where(
            events.c.resolved_at.is_(None),
            events.c.opens_at.is_(None) | (events.c.opens_at <= at),
            events.c.closes_at.is_(None) | (events.c.closes_at >= at),
        )
    elif status:
        query = query.where(events.c.status == status)
    for first, last, block in blocks.stretches(connection, tournament, after + 1):
        if block is not None:
            held = blocks.load(connection, tournament, [block])
            wanted = held["key"] >= first
            if status:
                wanted &= (
                    held.is_open(at)
                    if status == "open"
                    else held["status"] == EVENT_STATUSES.index(status)
                )
            yield held.take(wanted)
        while block is None and first <= last:
            some = query.where(events.c.key.between(first, last))
            yield (found := _table(connection.execute(some, {"this": tournament}).all()))
            first = int(found["key"][-1]) + 1 if len(found) == at_once else last + 1


def every(connection: Connection, tournament: int) -> Events:
    return Events.join(list(walk(connection, tournament, at_once=50_000)))


def secrecy(
    connection: Connection,
    tournament: int,
    first: int,
    last: int,
    limit: int,
    at: int,
    *,
    skip_secret: bool,
) -> list[tuple[int, bool]]:
    """List the keys from `first` to `last`, and whether each event's forecasts are secret then.

    This is `Events.secret_until` in SQL, so that the database can pass over the secret ones. The
    range must hold no block.
    """
    still_open = (events.c.status == "annulled") & (func.coalesce(events.c.closes_at, at) > at)
    secret = (events.c.status == "unresolved") | still_open
    query = select(events.c.key, secret).where(_HERE, events.c.key.between(first, last))
    query = (query.where(~secret) if skip_secret else query).order_by(events.c.key).limit(limit)
    return [(row[0], bool(row[1])) for row in connection.execute(query, {"this": tournament})]


def stamped_since(connection: Connection, tournament: int, revision: int) -> Events:
    """Return the events changed after this revision, among those that ever had a resolution."""
    rows = connection.execute(_STAMPED, {"this": tournament, "since": revision}).all()
    own = _table(row for row in rows if row.kind != blocks.BLOCK)
    held = blocks.load(
        connection, tournament, [row.key for row in rows if row.kind == blocks.BLOCK]
    )
    return Events.join([own, held.take(held["revision"] > revision)])


def first_resolved_early(connection: Connection, tournament: int) -> str | None:
    for some in walk(connection, tournament, status="resolved"):
        early = some.has("closes_at") & (some["resolved_at"] < some["closes_at"])
        if early.any():
            return str(some.ids[int(early.argmax())])
    return None


def take_keys(connection: Connection, tournament: int, count: int) -> range:
    return tournaments.take_keys(connection, tournament, "next_event", count)


def add(
    connection: Connection,
    tournament: int,
    new: Events,
    revision: int,
    settled: Bools | None = None,
) -> Events:
    """Store events that have consecutive keys, in blocks if they are many. Return them as stored.

    `settled` marks those that have ever had a resolution, if their `resolved_at` does not tell.
    """
    stamps = revision * (new.has("resolved_at") if settled is None else settled)
    if len(new) > LIMITS.event_rows:
        return blocks.add(connection, tournament, new.changed(revision=stamps))
    add_rows(connection, tournament, new.objects(), stamps.tolist())
    return new


def add_rows(
    connection: Connection, tournament: int, new: Sequence[Event], revisions: Sequence[int]
) -> None:
    """Give each event a row, and so a lock, of its own."""
    rows = []
    for event, revision in zip(new, revisions, strict=True):
        row = [*_values(event), tournament, revision]
        for at in _JSON:
            row[at] = bulk.json_text(row[at])
        rows.append(tuple(row))
    bulk.insert(connection, events, [*_NAMES, "tournament", "revision"], rows)


def save(connection: Connection, tournament: int, changed: Events, revision: int) -> None:
    """Update events, and stamp them with `revision` so that snapshots load them again."""
    in_block = changed.has("block")
    rows = [
        {name: value for name, value in zip(_NAMES, _values(event), strict=True) if name != "key"}
        | {"this": tournament, "event": event.key, "at": revision}
        | {"settled": event.resolved_at is not None}
        for event in changed.take(~in_block).objects()
    ]
    if rows:
        connection.execute(_UPDATE, rows)
    if in_block.any():
        blocks.save(connection, tournament, changed.take(in_block), revision)


def remove(connection: Connection, tournament: int, event: Event) -> None:
    if event.block is not None:
        return blocks.remove(connection, tournament, event.block, event.key)
    connection.execute(delete(events).where(_HERE, events.c.key == event.key), {"this": tournament})


def _table(rows: Iterable[TableRow]) -> Events:
    return Events.of(sorted(map(_event, rows), key=attrgetter("key")))


def _event(row: TableRow) -> Event:
    event = Event(*row)
    event.categories, event.levels = tuple(event.categories or ()), tuple(event.levels or ())
    event.tags = event.tags or {}
    return event
