"""Reads a tournament's forecasts in order of event and arrival, a few MB at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from operator import itemgetter

import numpy as np
from sqlalchemy import bindparam, func, select, tuple_

from baserate import stopping
from baserate.model.history import History, Signed
from baserate.scoring.arrays import Ints, bounds_of, opens_run, stable_order, starts_of
from baserate.store import blocks, records
from baserate.store.bundles import BY_ENTRANT, HERE, LOADED, unpack
from baserate.store.database import Connection
from baserate.store.lookup import Lookup, TableRow
from baserate.store.tables import bundles

# A walk starts with few bundles, since a page may need no more.
FIRST_BUNDLES, MOST_BUNDLES, BYTES_AT_ONCE = 64, 2048, 2 << 20

_SIGNED = select(*LOADED, bundles.c.author, bundles.c.reason).execution_options(binary=True)
_BY_KEY = Lookup(_SIGNED, bundles.c.key)
_OF_BLOCK = _SIGNED.where(HERE, bundles.c.event == bindparam("block"))
_LAST_EVENT = select(func.max(bundles.c.event)).where(HERE)
# Both databases know a value's length without reading it.
_SIZES = (
    select(
        bundles.c.event,
        bundles.c.key,
        func.length(bundles.c.records) + func.length(bundles.c.numbers),
    )
    .where(
        HERE,
        bundles.c.event.between(bindparam("event"), bindparam("last")),
        tuple_(bundles.c.event, bundles.c.key) >= tuple_(bindparam("event"), bindparam("key")),
    )
    .order_by(bundles.c.event, bundles.c.key)
    .limit(bindparam("most"))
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
        return Bundles(history, self.signed[rows], self.key[rows], self.place[rows])


def everything(connection: Connection, tournament: int) -> Iterator[Bundles]:
    for first, last, block in blocks.stretches(connection, tournament):
        if block is None:
            yield from of_rows(connection, tournament, (first, 0), last)
        else:
            yield from of_block(connection, tournament, block)


def of_rows(
    connection: Connection,
    tournament: int,
    start: tuple[int, int],
    last_event: int,
    entrant: int | None = None,
) -> Iterator[Bundles]:
    """Yield the bundles of events outside blocks, from the (event, key) `start` on.

    With `entrant`, only those that may hold that entrant's forecasts.
    """
    query = _SIZES if entrant is None else _SIZES.where(BY_ENTRANT)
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
            yield _signed(_BY_KEY(connection, keys[first:end]))
        after = (last + 1, 0) if len(heads) < most else (heads[-1][0], keys[-1] + 1)
        span, most = 2 * (after[0] - event), min(2 * most, MOST_BUNDLES)
        event, key = after


def of_block(
    connection: Connection, tournament: int, block: int, entrant: int | None = None
) -> Iterator[Bundles]:
    """Yield a block's forecasts, if it has any. `entrant` is as for `of_rows`."""
    stopping.check()
    query = _OF_BLOCK if entrant is None else _OF_BLOCK.where(BY_ENTRANT)
    among = {"this": tournament, "block": block, "entrant": entrant}
    if rows := connection.execute(query, among).all():
        found = _signed(rows)
        yield found.only(stable_order(found.history.event))


def _signed(rows: Sequence[TableRow]) -> Bundles:
    codes: dict[tuple[str, str | None], int] = {}
    rows = sorted(rows, key=itemgetter(0, 4))
    signers = np.array([codes.setdefault(tuple(row[6:]), len(codes)) for row in rows], np.int32)
    history, counts = unpack(rows), records.counts([row[2] for row in rows])
    return Bundles(
        history,
        Signed(history.received_at, np.repeat(signers, counts), list(codes)),
        np.repeat([row[4] for row in rows], counts),
        np.arange(len(history)) - np.repeat(starts_of(counts), counts),
    )
