"""Packs: copies of all of a resolved event's bundles in one row, which loads faster.

A pack is derived, and may be deleted at any time. It is valid only while its revision equals its
event's, and any write that adds to a resolved event gives the event a new revision.
"""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import bindparam, delete, func, select

from baserate.model.history import History
from baserate.scoring.arrays import bounds_of, opens_run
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


def make(connection: Connection, tournament: int, keys: Sequence[int], revision: int) -> None:
    """Pack these events, which this write has locked and stamped with `revision`."""
    wanted = sorted(row[0] for row in _WORTH_PACKING(connection, keys, this=tournament))
    for some in bundles.in_parts(wanted):
        history = bundles.load(connection, tournament, some)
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


def load(connection: Connection, tournament: int, keys: Sequence[int]) -> History:
    """Return the forecasts on these events, each event's in order of arrival."""
    parts: list[History] = []
    packed: set[int] = set()
    for some in bundles.in_parts(keys):
        if rows := _CURRENT(connection, some, this=tournament):
            event, times, encoded, numbers = zip(*rows, strict=True)
            received_at = np.frombuffer(b"".join(times), "<i8")
            on = np.repeat(event, records.counts(encoded))
            parts.append(records.decode(encoded, numbers, on, received_at))
            packed.update(event)
    loose = bundles.load(connection, tournament, [key for key in keys if key not in packed])
    return History.join([*parts, loose])
