"""Queries on events."""

from collections.abc import Sequence
from dataclasses import fields
from operator import attrgetter
from typing import Literal

from sqlalchemy import bindparam, case, delete, func, select, update

from baserate.model.events import Event, Status
from baserate.store import bulk, tournaments
from baserate.store.database import Connection, now
from baserate.store.lookup import Lookup, TableRow
from baserate.store.tables import events

_NAMES = [field.name for field in fields(Event)]
_JSON = [_NAMES.index(name) for name in ("categories", "levels", "tags", "base_rate")]
_HERE = events.c.tournament == bindparam("this")
_SELECT = select(*(events.c[name] for name in _NAMES)).where(_HERE)
_ALL = _SELECT.order_by(events.c.key)
# Locks are taken in order of key. `+ 0` keeps the planner on the index of ids.
_IN_LOCK_ORDER = _SELECT.order_by(events.c.key + 0)
_FIND = {
    None: Lookup(_SELECT, events.c.id),
    "share": Lookup(_IN_LOCK_ORDER.with_for_update(read=True), events.c.id),
    "update": Lookup(_IN_LOCK_ORDER.with_for_update(key_share=True), events.c.id),
}
_BY_KEY = Lookup(_SELECT, events.c.key)
_STAMPED = _SELECT.where(events.c.revision > bindparam("since"))
# An event that has never had a resolution is in no snapshot, so its `revision` stays 0.
_UPDATE = (
    update(events)
    .where(_HERE, events.c.key == bindparam("event"))
    .values(
        revision=case(((events.c.revision > 0) | bindparam("settled"), bindparam("at")), else_=0)
    )
)
_values = attrgetter(*_NAMES)


def find(
    connection: Connection,
    tournament: int,
    ids: Sequence[str],
    lock: Literal["share", "update"] | None = None,
) -> dict[str, Event]:
    return {row[0]: _event(row) for row in _FIND[lock](connection, ids, this=tournament)}


def by_key(connection: Connection, tournament: int, keys: Sequence[int]) -> dict[int, Event]:
    found = map(_event, _BY_KEY(connection, keys, this=tournament))
    return {event.key: event for event in found}


def page(
    connection: Connection,
    tournament: int,
    after: int = -1,
    limit: int | None = None,
    status: Status | Literal["open"] | None = None,
) -> list[Event]:
    """List events. An `open` one takes an organiser's forecasts now."""
    query = _ALL.where(events.c.key > after).limit(limit)
    if status == "open":
        at = now(connection)
        query = query.where(
            events.c.resolved_at.is_(None),
            events.c.opens_at.is_(None) | (events.c.opens_at <= at),
            events.c.closes_at.is_(None) | (events.c.closes_at >= at),
        )
    elif status:
        query = query.where(events.c.status == status)
    return [_event(row) for row in connection.execute(query, {"this": tournament}).all()]


def secrecy(
    connection: Connection,
    tournament: int,
    first: int,
    last: int,
    limit: int,
    at: int,
    *,
    skip_secret: bool,
) -> list[tuple[int, bool]]:
    """List the keys from `first` to `last`, and whether each event's forecasts are secret then.

    This is `Event.secret_until` in SQL, so that the database can pass over the secret ones.
    """
    still_open = (events.c.status == "annulled") & (func.coalesce(events.c.closes_at, at) > at)
    secret = (events.c.status == "unresolved") | still_open
    query = select(events.c.key, secret).where(_HERE, events.c.key.between(first, last))
    query = (query.where(~secret) if skip_secret else query).order_by(events.c.key).limit(limit)
    return [(row[0], bool(row[1])) for row in connection.execute(query, {"this": tournament})]


def stamped_since(connection: Connection, tournament: int, revision: int) -> list[Event]:
    """Return the events changed after this revision, among those that ever had a resolution."""
    rows = connection.execute(_STAMPED, {"this": tournament, "since": revision}).all()
    return sorted(map(_event, rows), key=attrgetter("key"))


def first_resolved_early(connection: Connection, tournament: int) -> str | None:
    early = (events.c.status == "resolved") & (events.c.resolved_at < events.c.closes_at)
    query = select(events.c.id).where(_HERE, early).order_by(events.c.key).limit(1)
    event: str | None = connection.scalar(query, {"this": tournament})
    return event


def take_keys(connection: Connection, tournament: int, count: int) -> range:
    return tournaments.take_keys(connection, tournament, "next_event", count)


def add(connection: Connection, tournament: int, new: Sequence[Event], revision: int) -> None:
    """Store events that have their keys."""
    rows = []
    for event in new:
        row = [*_values(event), tournament, 0 if event.resolved_at is None else revision]
        for at in _JSON:
            row[at] = bulk.json_text(row[at])
        rows.append(tuple(row))
    bulk.insert(connection, events, [*_NAMES, "tournament", "revision"], rows)


def save(connection: Connection, tournament: int, changed: Sequence[Event], revision: int) -> None:
    """Update events, and stamp them with `revision` so that snapshots load them again."""
    rows = [
        {name: value for name, value in zip(_NAMES, _values(event), strict=True) if name != "key"}
        | {"this": tournament, "event": event.key, "at": revision}
        | {"settled": event.resolved_at is not None}
        for event in changed
    ]
    if rows:
        connection.execute(_UPDATE, rows)


def remove(connection: Connection, tournament: int, key: int) -> None:
    connection.execute(delete(events).where(_HERE, events.c.key == key), {"this": tournament})


def _event(row: TableRow) -> Event:
    event = Event(*row)
    event.categories, event.levels = tuple(event.categories or ()), tuple(event.levels or ())
    event.tags = event.tags or {}
    return event
