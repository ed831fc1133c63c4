"""Queries on series."""

from collections.abc import Sequence
from dataclasses import fields
from functools import lru_cache
from operator import attrgetter

from sqlalchemy import bindparam, func, select, update

from baserate.model.grid import Step
from baserate.model.series import Catalogue, Series
from baserate.store import bulk
from baserate.store.database import Connection
from baserate.store.lookup import Lookup, TableRow
from baserate.store.tables import series

_NAMES = [field.name for field in fields(Series)]
_STEP, _JSON = _NAMES.index("step"), [_NAMES.index(name) for name in ("levels", "tags")]
_HERE = series.c.tournament == bindparam("this")
_SELECT = select(*(series.c[name] for name in _NAMES)).where(_HERE)
_BY_ID, _BY_KEY = Lookup(_SELECT, series.c.id), Lookup(_SELECT, series.c.key)
_STAMPED = _SELECT.where(series.c.revision > bindparam("since"))
_LAST_KEY = select(func.max(series.c.key)).where(_HERE)
_UPDATE = update(series).where(_HERE, series.c.key == bindparam("one"))
_values = attrgetter(*_NAMES)
_step, _step_text = lru_cache(maxsize=256)(Step.of), lru_cache(maxsize=256)(Step.__str__)


def find(connection: Connection, tournament: int, ids: Sequence[str]) -> dict[str, Series]:
    return {row[0]: _series(row) for row in _BY_ID(connection, ids, this=tournament)}


def by_key(connection: Connection, tournament: int, keys: Sequence[int]) -> Catalogue:
    found = map(_series, _BY_KEY(connection, keys, this=tournament))
    return Catalogue({each.key: each for each in found})


def page(
    connection: Connection, tournament: int, after: int = -1, limit: int | None = None
) -> list[Series]:
    query = _SELECT.where(series.c.key > after).order_by(series.c.key).limit(limit)
    return list(map(_series, connection.execute(query, {"this": tournament})))


def stamped_since(connection: Connection, tournament: int, revision: int) -> list[Series]:
    return list(map(_series, connection.execute(_STAMPED, {"this": tournament, "since": revision})))


def count(connection: Connection, tournament: int) -> int:
    """Count a tournament's series. None is ever deleted, so this is also the next one's key."""
    last: int | None = connection.scalar(_LAST_KEY, {"this": tournament})
    return 0 if last is None else last + 1


def add(connection: Connection, tournament: int, new: Sequence[Series], revision: int) -> None:
    rows = []
    for each in new:
        row = [*_values(each), tournament, revision]
        row[_STEP] = _step_text(row[_STEP])
        for at in _JSON:
            row[at] = bulk.json_text(row[at])
        rows.append(tuple(row))
    bulk.insert(connection, series, [*_NAMES, "tournament", "revision"], rows)


def save(connection: Connection, tournament: int, changed: Sequence[Series], revision: int) -> None:
    rows = [
        {name: getattr(each, name) for name in _NAMES if name not in ("key", "id")}
        | {"step": str(each.step), "revision": revision, "this": tournament, "one": each.key}
        for each in changed
    ]
    if rows:
        connection.execute(_UPDATE, rows)


def _series(row: TableRow) -> Series:
    one = Series(*row)
    one.step, one.levels, one.tags = _step(row[_STEP]), tuple(one.levels or ()), one.tags or {}
    return one
