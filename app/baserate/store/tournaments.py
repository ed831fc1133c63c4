"""Tournaments and their revisions."""

import secrets
from dataclasses import asdict, fields, replace
from typing import Any

from sqlalchemy import bindparam, delete, insert, select, update
from sqlalchemy.exc import IntegrityError

from baserate.errors import Cause, Conflict
from baserate.model.tournament import Tournament
from baserate.store.database import Connection
from baserate.store.tables import replies, revisions, tournaments

# A worker whose snapshot is further behind than this loads the tournament afresh.
REVISIONS_KEPT = 10_000

COLUMNS = [tournaments.c[field.name] for field in fields(Tournament)]
_THIS = tournaments.c.key == bindparam("this")
_BY_KEY = select(*COLUMNS).where(_THIS)
_LOCKED = _BY_KEY.with_for_update(key_share=True)
_UPDATE = update(tournaments).where(_THIS)
_ADD_REVISION = insert(revisions)
_NONCE = select(revisions.c.nonce).where(
    revisions.c.tournament == bindparam("this"), revisions.c.revision == bindparam("revision")
)


def create(connection: Connection, tournament: Tournament) -> Tournament:
    tournament = replace(tournament, nonce=secrets.token_hex(12))
    values = asdict(tournament) | {"next_entrant": 0, "next_event": 0}
    del values["key"]
    try:
        key = connection.scalar(insert(tournaments).values(values).returning(tournaments.c.key))
    except IntegrityError:
        cause = Cause("already_exists", f"there is already a tournament {tournament.id!r}")
        raise Conflict.at("/id", cause) from None
    return replace(tournament, key=key or 0)


def get(connection: Connection, key: int, *, lock: bool = False) -> Tournament | None:
    row = connection.execute(_LOCKED if lock else _BY_KEY, {"this": key}).first()
    return None if row is None else Tournament(*row)


def page(
    connection: Connection, after: int, limit: int, *, everything: bool, also: int | None
) -> list[Tournament]:
    """List `everything`, or else the public tournaments and `also` the one with that key."""
    query = select(*COLUMNS).where(tournaments.c.key > after)
    if not everything:
        query = query.where(tournaments.c.public | (tournaments.c.key == also))
    rows = connection.execute(query.order_by(tournaments.c.key).limit(limit))
    return [Tournament(*row) for row in rows]


def change(connection: Connection, tournament: Tournament, **changes: Any) -> Tournament:
    connection.execute(_UPDATE, {"this": tournament.key, **changes})
    return replace(tournament, **changes)


def advance(connection: Connection, tournament: Tournament) -> Tournament:
    """Start the next revision."""
    key, revision, nonce = tournament.key, tournament.revision + 1, secrets.token_hex(12)
    connection.execute(_ADD_REVISION, {"tournament": key, "revision": revision, "nonce": nonce})
    if revision % 1000 == 0:
        old = revisions.c.revision < revision - REVISIONS_KEPT
        connection.execute(delete(revisions).where(revisions.c.tournament == key, old))
    return change(connection, tournament, revision=revision, nonce=nonce)


def is_ancestor(connection: Connection, earlier: Tournament) -> bool:
    """Say whether this revision is in the tournament's past. Restoring a backup can remove it."""
    nonce = connection.scalar(_NONCE, {"this": earlier.key, "revision": earlier.revision})
    return bool(nonce == earlier.nonce)


def take_keys(connection: Connection, key: int, counter: str, count: int) -> range:
    """Reserve keys from `next_entrant` or `next_event`."""
    column = tournaments.c[counter]
    query = update(tournaments).where(tournaments.c.key == key).values({counter: column + count})
    end = connection.execute(query.returning(column)).scalar_one()
    return range(end - count, end)


def next_keys(connection: Connection, key: int) -> tuple[int, int]:
    """Return the keys that the next entrant and the next event will get."""
    counters = select(tournaments.c.next_entrant, tournaments.c.next_event)
    entrant, event = connection.execute(counters.where(_THIS), {"this": key}).one()
    return entrant, event


def remove(connection: Connection, key: int) -> None:
    connection.execute(delete(replies).where(replies.c.tournament == key))
    connection.execute(delete(tournaments).where(tournaments.c.key == key))
