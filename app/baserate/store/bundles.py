"""Stores forecasts in bundles: one row holds all the forecasts of one write on one event.

A million imported forecasts are then a few thousand rows, which load in milliseconds, while a live
submission is still one small insert. Bundles are only ever appended.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from operator import itemgetter

import numpy as np
from sqlalchemy import LargeBinary, bindparam, func, select, tuple_

from baserate import stopping
from baserate.model.history import History, Signed
from baserate.model.times import UNTIMED
from baserate.scoring.arrays import (
    Bools,
    Ints,
    bounds_of,
    opens_run,
    ranges,
    stable_order,
    starts_of,
)
from baserate.store import bulk, records
from baserate.store.database import Connection
from baserate.store.lookup import Lookup, TableRow
from baserate.store.tables import bundles

SEVERAL = -1
# No event has a higher key.
LAST_KEY = 2**31 - 1
# Live forecasts are a row each, so a tournament is read and written in parts to save memory.
EVENTS_AT_ONCE, FORECASTS_AT_ONCE = 50, 50_000
# A walk starts with few bundles, since a page may need no more.
FIRST_BUNDLES, MOST_BUNDLES, BYTES_AT_ONCE = 64, 2048, 2 << 20

_NAMES = ("event", "received_at", "records", "numbers", "key")
_STORED = (
    "tournament",
    "event",
    "entrant",
    "received_at",
    "author",
    "reason",
    "records",
    "numbers",
)
_NONE = History.empty()
_HERE = bundles.c.tournament == bindparam("this")
_SELECT = select(*(bundles.c[name] for name in _NAMES)).where(_HERE).execution_options(binary=True)
_BY_ENTRANT = bundles.c.entrant.in_([bindparam("several", SEVERAL), bindparam("entrant")])
_BY_KEY = Lookup(
    select(*(bundles.c[name] for name in (*_NAMES, "author", "reason"))).execution_options(
        binary=True
    ),
    bundles.c.key,
)
_LAST_EVENT = select(func.max(bundles.c.event)).where(_HERE)
# Both databases know a value's length without reading it.
_SIZES = (
    select(
        bundles.c.event,
        bundles.c.key,
        func.length(bundles.c.records) + func.length(bundles.c.numbers),
    )
    .where(
        _HERE,
        bundles.c.event.between(bindparam("event"), bindparam("last")),
        tuple_(bundles.c.event, bundles.c.key) >= tuple_(bindparam("event"), bindparam("key")),
    )
    .order_by(bundles.c.event, bundles.c.key)
    .limit(bindparam("most"))
)
_RECORDS_BY = select(bundles.c.records).where(_HERE, _BY_ENTRANT).execution_options(binary=True)
_OF_EVENTS = Lookup(_SELECT, bundles.c.event)
_OF_EVENTS_BY = Lookup(_SELECT.where(_BY_ENTRANT), bundles.c.event)
# A bundle is live or imported as a whole, so its first record tells which.
_MADE_AT = func.substr(bundles.c.records, 1 + records.MADE_AT, 8, type_=LargeBinary)
_TIMED = Lookup(
    select(bundles.c.event, bundles.c.received_at, _MADE_AT).where(
        _HERE, _MADE_AT.op("!=")(records.time_bytes(UNTIMED))
    ),
    bundles.c.event,
)


@dataclass(frozen=True)
class Bundles:
    """Some bundles' forecasts. Each has the `key` of its bundle, and its `place` in that."""

    history: History
    signed: Signed
    key: Ints
    place: Ints

    def only(self, rows: Ints) -> "Bundles":
        """Copy out these forecasts, so that the rest need not stay in memory."""
        history = self.history[rows]
        history = replace(history, forecasts=history.forecasts.compact())
        signed = Signed(history.received_at, self.signed.by[rows], self.signed.signatures)
        return Bundles(history, signed, self.key[rows], self.place[rows])


def add(
    connection: Connection, tournament: int, history: History, author: str, reason: str | None
) -> None:
    """Append forecasts that were all received at one time."""
    if len(history) == 1:
        known = (int(each[0]) for each in (history.event, history.entrant, history.received_at))
        row = (tournament, *known, author, reason, *records.encode_one(history))
        return bulk.insert(connection, bundles, _STORED, [row])
    order = stable_order(history.event)
    bounds = bounds_of(opens_run(history.event[order]))
    # Each part ends where an event does, so that the event's forecasts stay in one bundle.
    cuts = bounds[opens_run(bounds // FORECASTS_AT_ONCE) | (bounds == len(order))]
    for start, end in pairwise(cuts.tolist()):
        some = history[order[start:end]]
        opens = opens_run(some.event)
        _insert(connection, tournament, some, opens, [(author, reason)] * int(opens.sum()))


def add_signed(connection: Connection, tournament: int, history: History, signed: Signed) -> None:
    """Append the forecasts of many writes, each event's in the order given."""
    order = stable_order(history.event)
    for at in range(0, len(order), FORECASTS_AT_ONCE):
        rows = order[at : at + FORECASTS_AT_ONCE]
        some, by = history[rows], signed.by[rows]
        opens = opens_run(some.event, some.received_at, by)
        signatures = [signed.signatures[code] for code in by[opens].tolist()]
        _insert(connection, tournament, some, opens, signatures)


def _insert(
    connection: Connection,
    tournament: int,
    history: History,
    opens: Bools,
    signatures: Sequence[tuple[str, str | None]],
) -> None:
    """Store a bundle for each run that `opens` marks, with that run's author and reason."""
    bounds = bounds_of(opens)
    first = bounds[:-1]
    lowest, highest = (each.reduceat(history.entrant, first) for each in (np.minimum, np.maximum))
    rows = [
        (tournament, event, entrant, at, *signature, *encoded)
        for signature, event, entrant, at, encoded in zip(
            signatures,
            history.event[first].tolist(),
            np.where(lowest == highest, lowest, SEVERAL).tolist(),
            history.received_at[first].tolist(),
            records.encode(history, bounds),
            strict=True,
        )
    ]
    bulk.insert(connection, bundles, _STORED, rows)


def load(
    connection: Connection, tournament: int, events: Sequence[int], entrant: int | None = None
) -> History:
    """Return the forecasts on these events, everyone's or one entrant's, by event and arrival."""
    if entrant is not None:
        history = _unpack(_OF_EVENTS_BY(connection, events, this=tournament, entrant=entrant))
        return history[history.entrant == entrant] if len(history) else history
    parts, rows = list[History](), list[TableRow]()
    for some in in_parts(events):
        rows += _OF_EVENTS(connection, some, this=tournament)
        if len(rows) > FORECASTS_AT_ONCE:
            parts, rows = [*parts, _unpack(rows)], []
    return History.join([*parts, _unpack(rows)])


def walk(
    connection: Connection,
    tournament: int,
    start: tuple[int, int] = (0, 0),
    last_event: int = LAST_KEY,
    entrant: int | None = None,
) -> Iterator[Bundles]:
    """Yield bundles by event and arrival, from the (event, key) `start` on, a few MB at a time.

    With `entrant`, only those that may hold that entrant's forecasts.
    """
    query = _SIZES if entrant is None else _SIZES.where(_BY_ENTRANT)
    (event, key), most, span = start, FIRST_BUNDLES, FIRST_BUNDLES
    if last_event - event > span:
        last_event = min(last_event, connection.scalar(_LAST_EVENT, {"this": tournament}) or 0)
    while event <= last_event:
        # Without statistics, PostgreSQL sorts the whole range, so it is kept near what is needed.
        last = min(event + span, last_event)
        among = {"this": tournament, "entrant": entrant, "event": event, "key": key, "last": last}
        heads = connection.execute(query, among | {"most": most}).all()
        keys, sizes = ([row[column] for row in heads] for column in (1, 2))
        parts = bounds_of(opens_run(np.cumsum(sizes) // BYTES_AT_ONCE))
        for first, end in pairwise(parts.tolist()):
            stopping.check()
            yield _signed(sorted(_BY_KEY(connection, keys[first:end]), key=itemgetter(0, 4)))
        after = (last + 1, 0) if len(heads) < most else (heads[-1][0], keys[-1] + 1)
        span, most = 2 * (after[0] - event), min(2 * most, MOST_BUNDLES)
        event, key = after


def _signed(rows: Sequence[TableRow]) -> Bundles:
    codes: dict[tuple[str, str | None], int] = {}
    signers = np.array([codes.setdefault(tuple(row[5:]), len(codes)) for row in rows], np.int32)
    history, counts = _unpack(rows), records.counts([row[2] for row in rows])
    return Bundles(
        history,
        Signed(history.received_at, np.repeat(signers, counts), list(codes)),
        np.repeat([row[4] for row in rows], counts),
        np.arange(len(history)) - np.repeat(starts_of(counts), counts),
    )


def live_events(connection: Connection, tournament: int, events: Sequence[int]) -> set[int]:
    """Return those of these events that have a live forecast: one made when it was received."""
    return {
        event
        for some in in_parts(events)
        for event, received_at, made_at in _TIMED(connection, some, this=tournament)
        if made_at == records.time_bytes(received_at)
    }


def any_on(connection: Connection, tournament: int, event: int) -> bool:
    query = select(bundles.c.key).where(_HERE, bundles.c.event == event).limit(1)
    return connection.scalar(query, {"this": tournament}) is not None


def any_by(connection: Connection, tournament: int, entrant: int) -> bool:
    rows = connection.execute(_RECORDS_BY, {"this": tournament, "entrant": entrant}).all()
    return any(entrant in np.frombuffer(row[0], records.RECORD)["entrant"] for row in rows)


def in_parts(events: Sequence[int]) -> list[Sequence[int]]:
    size = max(EVENTS_AT_ONCE, len(events) // 200)
    return [events[at : at + size] for at in range(0, len(events), size)]


def _unpack(rows: Sequence[TableRow]) -> History:
    if not rows:
        return _NONE
    event, received_at, encoded, numbers, key = (list(map(itemgetter(at), rows)) for at in range(5))
    counts = records.counts(encoded)
    history = records.decode(
        encoded, numbers, np.repeat(event, counts), np.repeat(received_at, counts)
    )
    # Sorting here spares the database a sort that would carry every bundle's bytes along.
    order = stable_order(np.array(event), np.array(key))
    if (order[1:] > order[:-1]).all():
        return history
    return history[ranges(starts_of(counts)[order], counts[order])]
