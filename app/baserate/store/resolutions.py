"""Resolutions, which are only ever appended. One row holds all that a write made in one block."""

from collections.abc import Iterator, Sequence
from dataclasses import fields
from itertools import pairwise
from operator import attrgetter

import numpy as np
from sqlalchemy import bindparam, select

from baserate.model.event_table import Events
from baserate.model.events import Event
from baserate.model.history import Signed
from baserate.model.resolutions import Resolution, Resolutions
from baserate.scoring.arrays import Ints, bounds_of, constant, opens_run, stable_order
from baserate.store import bulk, records
from baserate.store.blocks import BLOCK
from baserate.store.bundles import homes
from baserate.store.database import Connection
from baserate.store.lookup import Lookup, TableRow
from baserate.store.tables import resolutions

ENTRY = np.dtype(
    [("offset", records.OFFSET), ("action", "u1"), ("outcome", "<f8"), ("resolved_at", "<i8")]
)
ROWS_AT_ONCE = 1001

_NAMES = [field.name for field in fields(Resolution)]
_HERE = resolutions.c.tournament == bindparam("this")
_SELECT = select(*(resolutions.c[name] for name in _NAMES), resolutions.c.key).where(_HERE)
_OF_EVENTS = Lookup(
    _SELECT.add_columns(resolutions.c.entries).order_by(resolutions.c.event, resolutions.c.key),
    resolutions.c.event,
)
_ENTRIES = select(resolutions.c.entries).where(resolutions.c.key == bindparam("key"))
_values = attrgetter(*_NAMES)


def add(connection: Connection, tournament: int, new: Resolutions, block: Ints) -> None:
    """Append resolutions. `block` has the key of each one's event's block, or −1."""
    if not len(new):
        return
    if block.max() >= 0:
        write = np.cumsum(opens_run(new.signed.received_at), dtype=np.int64)
        order = stable_order(write, block)
        new, block = new[order], block[order]
    entries = np.empty(len(new), ENTRY)
    entries["offset"], entries["action"] = new.event - homes(new.event, block), new.action
    entries["outcome"], entries["resolved_at"] = new.outcome, new.resolved_at
    bounds = bounds_of(opens_run(block, new.signed.received_at, new.signed.by) | (block < 0))
    rows = []
    for (start, end), first in zip(
        pairwise(bounds.tolist()), new[bounds[:-1]].entries(), strict=True
    ):
        if in_block := block[start] >= 0:
            first.event, first.outcome = int(block[start]), None
        row = (*_values(first), entries[start:end].tobytes() if in_block else None, tournament)
        rows.append((row[0], BLOCK, *row[2:]) if in_block else row)
    bulk.insert(connection, resolutions, [*_NAMES, "entries", "tournament"], rows)


def load(connection: Connection, tournament: int, events: Events) -> Resolutions:
    """Return these events' resolutions, each event's in the order in which they were made."""
    keys = np.unique(homes(events["key"], events["block"])).tolist()
    rows = _OF_EVENTS(connection, keys, this=tournament)
    own = Resolutions.of([Resolution(*row[:-2]) for row in rows if row[-1] is None])
    if len(own) == len(rows):
        return own
    found = Resolutions.join([own, *(_of_block(row, row[-1]) for row in rows if row[-1])])
    wanted = np.isin(found.event, events["key"], kind="table")
    return found if wanted.all() else found[wanted]


def walk(
    connection: Connection,
    tournament: int,
    after: Sequence[int] = (0, -1),
    event: Event | None = None,
) -> Iterator[tuple[str, Resolution]]:
    """Yield resolutions in the order of their making, each with the cursor that leads past it."""
    query, (key, place) = _SELECT.order_by(resolutions.c.key).limit(ROWS_AT_ONCE), after
    if event is not None:
        query = query.where(
            resolutions.c.event == (event.key if event.block is None else event.block)
        )
    start = key + (place < 0)
    while rows := connection.execute(
        query.where(resolutions.c.key >= start), {"this": tournament}
    ).all():
        for row in rows:
            if row.action != BLOCK:
                yield str(row.key), Resolution(*row[:-1])
                continue
            found = _of_block(row, connection.execute(_ENTRIES, {"key": row.key}).scalar_one())
            places = np.arange(place + 1 if row.key == key else 0, len(found))
            places = places if event is None else places[found.event[places] == event.key]
            cursors = (f"{row.key}.{at}" for at in places.tolist())
            yield from zip(cursors, found[places].entries(), strict=True)
        start = rows[-1].key + 1


def _of_block(row: TableRow, data: bytes) -> Resolutions:
    first, entries = Resolution(*row[: len(_NAMES)]), np.frombuffer(data, ENTRY)
    count, event = len(entries), first.event + entries["offset"].astype(np.int64)
    signed = Signed(
        constant(first.received_at, count), constant(0, count), [(first.author, first.reason)]
    )
    return Resolutions(event, entries["action"], entries["outcome"], entries["resolved_at"], signed)
