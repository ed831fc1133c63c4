"""Observations, which are only ever appended. A row holds many of one write, close in time."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from sqlalchemy import ColumnElement, bindparam, select

from baserate import stopping
from baserate.model.history import Signed
from baserate.model.series import Observations
from baserate.scoring.arrays import Ints, bounds_of, constant, opens_run, stable_order
from baserate.scoring.keys import ranked
from baserate.store import bulk
from baserate.store.database import Connection
from baserate.store.tables import observations

ENTRY = np.dtype([("series", "<i4"), ("position", "<i8"), ("value", "<f8")])
ENTRIES_IN_A_ROW, ROWS_AT_ONCE = 32_768, 16

_NAMES = (
    "tournament",
    "revision",
    "received_at",
    "author",
    "reason",
    "first_time",
    "last_time",
    "entries",
)
_HERE = observations.c.tournament == bindparam("this")
_SELECT = (
    select(observations.c.received_at, observations.c.entries)
    .where(_HERE)
    .order_by(observations.c.key)
    .execution_options(binary=True)
)


def add(
    connection: Connection,
    tournament: int,
    new: Observations,
    time: Ints,
    signed: Signed,
    revision: int,
) -> None:
    """Append the observations of some writes, at these times. A write has one for each at most."""
    write = np.cumsum(opens_run(signed.received_at), dtype=np.int64)
    order = stable_order(write, signed.by, ranked(time)[1])
    new, time, signed = new[order], time[order], signed[order]
    entries = np.empty(len(new), ENTRY)
    entries["series"], entries["position"], entries["value"] = new.series, new.position, new.value
    opens = opens_run(write, signed.by)
    opens[::ENTRIES_IN_A_ROW] = True
    rows = [
        (
            *(tournament, revision, int(signed.received_at[start])),
            *signed.signatures[signed.by[start]],
            *(int(time[start]), int(time[end - 1]), entries[start:end].tobytes()),
        )
        for start, end in pairwise(bounds_of(opens).tolist())
    ]
    bulk.insert(connection, observations, _NAMES, rows)


def since(connection: Connection, tournament: int, revision: int) -> Observations:
    """Return the observations that were stored after this revision, in order of arrival."""
    return _load(connection, tournament, observations.c.revision > revision)


def between(connection: Connection, tournament: int, first: int, last: int) -> Observations:
    """Return those from the time `first` to `last`, and maybe others, in order of arrival."""
    meets = (observations.c.last_time >= first) & (observations.c.first_time <= last)
    return _load(connection, tournament, meets)


def walk(
    connection: Connection, tournament: int, start: int = 0
) -> Iterator[tuple[int, Observations, tuple[str, str | None]]]:
    """Yield each row from the key `start` on: its key, its observations, its author and reason."""
    signed = observations.c.key, observations.c.author, observations.c.reason
    query = (
        _SELECT.add_columns(*signed)
        .where(observations.c.key >= bindparam("start"))
        .limit(ROWS_AT_ONCE)
    )
    while rows := connection.execute(query, {"this": tournament, "start": start}).all():
        for received_at, entries, key, author, reason in rows:
            stopping.check()
            yield key, _decode(received_at, entries), (author, reason)
        start = rows[-1].key + 1


def _load(connection: Connection, tournament: int, which: ColumnElement[bool]) -> Observations:
    rows = connection.execute(_SELECT.where(which), {"this": tournament})
    return Observations.join([_decode(*row) for row in rows])


def _decode(received_at: int, data: bytes) -> Observations:
    entries = np.frombuffer(data, ENTRY)
    series, position, value = (entries[name].copy() for name in ("series", "position", "value"))
    return Observations(series, position, value, constant(received_at, len(entries)))
