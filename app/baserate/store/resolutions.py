"""Resolutions, which are only ever appended."""

from collections.abc import Sequence
from dataclasses import fields
from operator import attrgetter

from sqlalchemy import bindparam, select

from baserate.model.events import Resolution
from baserate.store import bulk
from baserate.store.database import Connection
from baserate.store.lookup import Lookup
from baserate.store.tables import resolutions

_NAMES = [field.name for field in fields(Resolution)]
_SELECT = select(resolutions.c.key, *(resolutions.c[name] for name in _NAMES)).where(
    resolutions.c.tournament == bindparam("this")
)
_OF_EVENTS = Lookup(_SELECT.order_by(resolutions.c.event, resolutions.c.key), resolutions.c.event)
_values = attrgetter(*_NAMES)


def add(connection: Connection, tournament: int, new: Sequence[Resolution]) -> None:
    rows = [(tournament, *_values(resolution)) for resolution in new]
    bulk.insert(connection, resolutions, ["tournament", *_NAMES], rows)


def load(connection: Connection, tournament: int, events: Sequence[int]) -> list[Resolution]:
    """Return these events' resolutions, each event's in the order in which they were made."""
    return [Resolution(*row[1:]) for row in _OF_EVENTS(connection, events, this=tournament)]


def page(
    connection: Connection, tournament: int, after: int, limit: int | None, event: int | None = None
) -> list[tuple[int, Resolution]]:
    """Return resolutions with their keys, in the order in which they were made."""
    query = _SELECT.where(resolutions.c.key > after).order_by(resolutions.c.key).limit(limit)
    if event is not None:
        query = query.where(resolutions.c.event == event)
    rows = connection.execute(query, {"this": tournament})
    return [(row[0], Resolution(*row[1:])) for row in rows]
