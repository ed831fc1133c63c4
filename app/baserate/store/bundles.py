"""Stores forecasts in bundles: one row holds all the forecasts of one write on one event or block.

A million imported forecasts are then a few thousand rows, which load in milliseconds, while a live
submission is still one small insert. Bundles are only ever appended.

Events are given as their keys, with the key of each one's block, or −1, in `block`.
"""

from collections.abc import Sequence
from itertools import pairwise
from operator import itemgetter

import numpy as np
from sqlalchemy import LargeBinary, bindparam, func, select

from baserate.model.events import Event
from baserate.model.history import History, Signed
from baserate.model.times import UNTIMED
from baserate.scoring.arrays import Bools, Ints, bounds_of, constant, opens_run, stable_order
from baserate.scoring.keys import ranked
from baserate.store import bulk, records
from baserate.store.database import Connection
from baserate.store.lookup import Lookup, TableRow
from baserate.store.tables import bundles

SEVERAL = -1
# Live forecasts are a row each, so a tournament is read and written in parts to save memory.
EVENTS_AT_ONCE, FORECASTS_AT_ONCE = 50, 50_000

# What `unpack` reads.
LOADED = [
    bundles.c[name] for name in ("event", "received_at", "records", "numbers", "key", "offsets")
]
HERE = bundles.c.tournament == bindparam("this")
BY_ENTRANT = bundles.c.entrant.in_([bindparam("several", SEVERAL), bindparam("entrant")])

_STORED = (
    "tournament",
    "event",
    "entrant",
    "received_at",
    "author",
    "reason",
    "records",
    "numbers",
    "offsets",
)
_NONE = History.empty()
_SELECT = select(*LOADED).where(HERE).execution_options(binary=True)
_RECORDS_BY = select(bundles.c.records).where(HERE, BY_ENTRANT).execution_options(binary=True)
_OF_EVENTS = Lookup(_SELECT, bundles.c.event)
_OF_EVENTS_BY = Lookup(_SELECT.where(BY_ENTRANT), bundles.c.event)
# A bundle is live or imported as a whole, so its first record tells which.
_MADE_AT = func.substr(bundles.c.records, 1 + records.MADE_AT, 8, type_=LargeBinary)
_TIMED = Lookup(
    select(bundles.c.event, bundles.c.offsets, bundles.c.received_at, _MADE_AT).where(
        HERE, _MADE_AT.op("!=")(records.time_bytes(UNTIMED))
    ),
    bundles.c.event,
)


def homes(events: Ints, block: Ints) -> Ints:
    """Return the key under which each event's bundles and resolutions are filed."""
    return np.where(block < 0, events, block)


def add(
    connection: Connection,
    tournament: int,
    history: History,
    block: Ints,
    author: str,
    reason: str | None,
) -> None:
    """Append forecasts that were all received at one time."""
    if len(history) == 1 and block[0] < 0:
        known = (int(each[0]) for each in (history.event, history.entrant, history.received_at))
        row = (tournament, *known, author, reason, *records.encode_one(history), None)
        return bulk.insert(connection, bundles, _STORED, [row])
    signed = Signed(history.received_at, constant(0, len(history)), [(author, reason)])
    add_signed(connection, tournament, history, block, signed)


def add_signed(
    connection: Connection, tournament: int, history: History, block: Ints, signed: Signed
) -> None:
    """Append the forecasts of many writes, each event's in the order given."""
    home = homes(history.event, block)
    order = stable_order(home, _turns(history, block, signed))
    opens = opens_run(home[order], signed.received_at[order], signed.by[order])
    bounds = bounds_of(opens)
    # Each part ends where a bundle does.
    cuts = bounds[opens_run(bounds // FORECASTS_AT_ONCE) | (bounds == len(order))]
    for start, end in pairwise(cuts.tolist()):
        rows = order[start:end]
        _insert(connection, tournament, history[rows], block[rows], signed[rows], opens[start:end])


def _turns(history: History, block: Ints, signed: Signed) -> Ints:
    """Number forecasts so that sorting by it gathers each write's, and keeps each event's order."""
    if (block < 0).all() or np.ptp(signed.received_at) == 0:
        return constant(0, len(history))
    order = stable_order(history.event)
    times = ranked(signed.received_at)[1].take(order) + (history.event[order] << 32)
    turns = np.empty(len(history), dtype=np.int64)
    turns[order] = np.maximum.accumulate(times) & (2**32 - 1)  # A clock may have been set back.
    return turns


def _insert(
    connection: Connection,
    tournament: int,
    history: History,
    block: Ints,
    signed: Signed,
    opens: Bools,
) -> None:
    """Store a bundle for each run that `opens` marks."""
    bounds = bounds_of(opens)
    first, home = bounds[:-1], homes(history.event, block)
    lowest, highest = (each.reduceat(history.entrant, first) for each in (np.minimum, np.maximum))
    rows = [
        (
            tournament,
            event,
            entrant,
            at,
            *signed.signatures[by],
            *encoded,
            offsets if many else None,
        )
        for event, entrant, at, by, encoded, offsets, many in zip(
            home[first].tolist(),
            np.where(lowest == highest, lowest, SEVERAL).tolist(),
            signed.received_at[first].tolist(),
            signed.by[first].tolist(),
            records.encode(history, bounds),
            records.cut((history.event - home).astype(records.OFFSET), bounds),
            (block[first] >= 0).tolist(),
            strict=True,
        )
    ]
    bulk.insert(connection, bundles, _STORED, rows)


def load(
    connection: Connection, tournament: int, events: Ints, block: Ints, entrant: int | None = None
) -> History:
    """Return the forecasts on these events, everyone's or one entrant's. Each keeps its order."""
    in_blocks = len(block) and block.max() >= 0
    keys = (np.unique(homes(events, block)) if in_blocks else events).tolist()
    if entrant is not None:
        history = unpack(_OF_EVENTS_BY(connection, keys, this=tournament, entrant=entrant))
        history = history[history.entrant == entrant] if len(history) else history
    else:
        parts, rows = list[History](), list[TableRow]()
        for some in in_parts(keys):
            rows += _OF_EVENTS(connection, some, this=tournament)
            if len(rows) > FORECASTS_AT_ONCE or in_blocks:
                parts, rows = [*parts, unpack(rows)], []
        history = History.join([*parts, unpack(rows)])
    if in_blocks and not (wanted := np.isin(history.event, events, kind="table")).all():
        return history[np.flatnonzero(wanted)]
    return history


def live_events(connection: Connection, tournament: int, events: Ints, block: Ints) -> Bools:
    """Mark those of these events that have a live forecast: one made when it was received."""
    live = [
        home + np.frombuffer(offsets or b"\0\0", records.OFFSET).astype(np.int64)
        for some in in_parts(np.unique(homes(events, block)).tolist())
        for home, offsets, received_at, made_at in _TIMED(connection, some, this=tournament)
        if made_at == records.time_bytes(received_at)
    ]
    return np.isin(events, np.concatenate(live) if live else [])


def any_on(connection: Connection, tournament: int, event: Event) -> bool:
    if event.block is not None:
        return bool(len(load(connection, tournament, *np.array([[event.key], [event.block]]))))
    query = select(bundles.c.key).where(HERE, bundles.c.event == event.key).limit(1)
    return connection.scalar(query, {"this": tournament}) is not None


def any_by(connection: Connection, tournament: int, entrant: int) -> bool:
    rows = connection.execute(_RECORDS_BY, {"this": tournament, "entrant": entrant}).all()
    return any(entrant in np.frombuffer(row[0], records.RECORD)["entrant"] for row in rows)


def in_parts(events: Sequence[int]) -> list[Sequence[int]]:
    size = max(EVENTS_AT_ONCE, len(events) // 200)
    return [events[at : at + size] for at in range(0, len(events), size)]


def unpack(rows: Sequence[TableRow]) -> History:
    """Join bundles, in order of event or block and then of arrival."""
    if not rows:
        return _NONE
    # Sorting here spares the database a sort that would carry every bundle's bytes along.
    rows = sorted(rows, key=itemgetter(0, 4))
    home, received_at, encoded, numbers, _, offsets = (
        list(map(itemgetter(at), rows)) for at in range(6)
    )
    counts = records.counts(encoded)
    event = np.repeat(home, counts)
    if any(offsets):
        within = np.repeat(list(map(bool, offsets)), counts)
        event[within] += np.frombuffer(b"".join(filter(None, offsets)), records.OFFSET)
    return records.decode(encoded, numbers, event, np.repeat(received_at, counts))
