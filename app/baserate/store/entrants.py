"""Queries on entrants."""

from collections.abc import Sequence

from sqlalchemy import bindparam, delete, select, update

from baserate.model.tournament import Entrant
from baserate.store import bulk, tournaments
from baserate.store.database import Connection
from baserate.store.lookup import Lookup
from baserate.store.tables import entrants

_ALL = select(entrants.c.key, entrants.c.id, entrants.c.name, entrants.c.created_at).where(
    entrants.c.tournament == bindparam("this")
)
_FIND = Lookup(_ALL, entrants.c.id)
# Rows are locked in order of key. `+ 0` keeps the planner on the index of ids.
_LOCK = Lookup(_ALL.order_by(entrants.c.key + 0).with_for_update(key_share=True), entrants.c.id)
_BY_KEY = Lookup(_ALL, entrants.c.key)


def find(
    connection: Connection, tournament: int, ids: Sequence[str], *, lock: bool = False
) -> dict[str, Entrant]:
    rows = (_LOCK if lock else _FIND)(connection, ids, this=tournament)
    return {row[1]: Entrant(*row) for row in rows}


def ids_of(connection: Connection, tournament: int, keys: Sequence[int]) -> dict[int, str]:
    return {row[0]: row[1] for row in _BY_KEY(connection, keys, this=tournament)}


def page(
    connection: Connection, tournament: int, after: int = -1, limit: int | None = None
) -> list[Entrant]:
    query = _ALL.where(entrants.c.key > after).order_by(entrants.c.key).limit(limit)
    return [Entrant(*row) for row in connection.execute(query, {"this": tournament}).all()]


def add(
    connection: Connection, tournament: int, named: Sequence[tuple[str, str | None]], now: int
) -> list[Entrant]:
    """Add entrants, given as ids with their names."""
    keys = tournaments.take_keys(connection, tournament, "next_entrant", len(named))
    added = [Entrant(key, *each, now) for key, each in zip(keys, named, strict=True)]
    insert(connection, tournament, added)
    return added


def insert(connection: Connection, tournament: int, new: Sequence[Entrant]) -> None:
    """Store entrants that have their keys."""
    rows = [(tournament, each.key, each.id, each.name, each.created_at) for each in new]
    bulk.insert(connection, entrants, ("tournament", "key", "id", "name", "created_at"), rows)


def rename(connection: Connection, tournament: int, key: int, name: str | None) -> None:
    this = (entrants.c.tournament == tournament) & (entrants.c.key == key)
    connection.execute(update(entrants).where(this).values(name=name))


def remove(connection: Connection, tournament: int, key: int) -> None:
    this = (entrants.c.tournament == tournament) & (entrants.c.key == key)
    connection.execute(delete(entrants).where(this))
