"""Packs: copies of all of a resolved event's bundles in one row, which loads faster.

A pack is derived, and may be deleted at any time. It is valid only while its revision equals its
event's, and any write that adds to a resolved event gives the event a new revision.
"""

import numpy as np
from sqlalchemy import bindparam, delete, func, select

from baserate.model.event_table import Events
from baserate.model.history import History
from baserate.scoring.arrays import bounds_of, constant, opens_run
from baserate.store import bulk, bundles, records, tables
from baserate.store.database import Connection
from baserate.store.lookup import Lookup
from baserate.store.tables import events, packs

# With fewer bundles than this, an event loads quickly as it is.
LEAST_BUNDLES = 4

_NAMES = ("event", "received_at", "records", "numbers")
_HERE = packs.c.tournament == bindparam("this")
_CURRENT = Lookup(
    select(*(packs.c[name] for name in _NAMES))
    .join(events)
    .where(_HERE, packs.c.revision == events.c.revision)
    .execution_options(binary=True),
    packs.c.event,
)
_WORTH_PACKING = Lookup(
    select(tables.bundles.c.event)
    .where(tables.bundles.c.tournament == bindparam("this"))
    .group_by(tables.bundles.c.event)
    .having(func.count() >= LEAST_BUNDLES),
    tables.bundles.c.event,
)


def make(connection: Connection, tournament: int, stamped: Events, revision: int) -> None:
    """Pack these events, which this write has locked and stamped, unless they lie in blocks."""
    keys = stamped["key"][~stamped.has("block")].tolist()
    wanted = sorted(row[0] for row in _WORTH_PACKING(connection, keys, this=tournament))
    for some in bundles.in_parts(wanted):
        history = bundles.load(connection, tournament, np.array(some), constant(-1, len(some)))
        bounds = bounds_of(opens_run(history.event))
        times = records.cut(history.received_at.astype("<i8"), bounds)
        rows = [
            (tournament, revision, event, time, *encoded)
            for event, time, encoded in zip(
                some, times, records.encode(history, bounds), strict=True
            )
        ]
        connection.execute(
            delete(packs).where(_HERE, packs.c.event.in_(some)), {"this": tournament}
        )
        bulk.insert(connection, packs, ("tournament", "revision", *_NAMES), rows)


def load(connection: Connection, tournament: int, wanted: Events) -> History:
    """Return the forecasts on these events, each event's in order of arrival."""
    parts: list[History] = []
    packed: set[int] = set()
    keys, block = wanted["key"], wanted["block"]
    for some in bundles.in_parts(keys[block < 0].tolist()):
        if rows := _CURRENT(connection, some, this=tournament):
            event, times, encoded, numbers = zip(*rows, strict=True)
            received_at = np.frombuffer(b"".join(times), "<i8")
            on = np.repeat(event, records.counts(encoded))
            parts.append(records.decode(encoded, numbers, on, received_at))
            packed.update(event)
    loose = ~np.isin(keys, list(packed))
    return History.join([*parts, bundles.load(connection, tournament, keys[loose], block[loose])])
