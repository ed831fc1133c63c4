"""Creating, reading and changing series."""

import numpy as np

from baserate.errors import Cause, Conflict, Invalid, NotFound
from baserate.intake.series import declared, is_numbered, series_differences, series_reply
from baserate.model.replies import Page, Paging, Receipt, SeriesReply, take_page
from baserate.model.requests import NewSeries, Posted, SeriesChange
from baserate.model.series import MOST_SERIES, Series
from baserate.model.times import NEVER, UNTIMED
from baserate.service.runtime import writes
from baserate.service.runtime.access import Access
from baserate.service.runtime.context import Service
from baserate.store import events, observations, series
from baserate.store.database import Connection


def create(service: Service, access: Access, body: Posted[NewSeries]) -> Receipt:
    asked = []
    for item, location in zip(body.items, body.locations, strict=True):
        try:
            asked.append((declared(Series(item.id), item, location), location))
        except Invalid as error:
            body.problems.include(error)

    def work(write: writes.Write) -> Receipt:
        stored = series.find(write.connection, write.key, [one.id for one, _ in asked])
        new, unchanged = dict[str, Series](), 0
        for one, location in asked:
            known = stored.get(one.id) or new.setdefault(one.id, one)
            if known is one:
                continue
            if not (fields := ", ".join(series_differences(one, known))):
                unchanged += 1
            elif one.id in stored:
                cause = Cause(
                    "already_exists",
                    f"the series {one.id!r} exists, and differs in {fields}",
                    "update it",
                )
                body.problems.add(f"{location}/id", cause, Conflict)
            else:
                body.problems.add(
                    f"{location}/id", f"{one.id!r} is given twice, and differs in {fields}"
                )
        if new:
            if (first := series.count(write.connection, write.key)) + len(new) > MOST_SERIES:
                raise Invalid(f"a tournament holds at most {MOST_SERIES:,} series")
            for key, one in enumerate(new.values(), first):
                one.key, one.created_at = key, write.now
            series.add(write.connection, write.key, list(new.values()), write.advance())
        return write.receipt(len(new), unchanged, body.problems)

    return writes.write(service, access, work)


def page(service: Service, access: Access, paging: Paging) -> Page[SeriesReply]:
    with service.database.connect() as connection:
        found = series.page(
            connection, access.tournament.key, paging.position(-1)[0], paging.limit + 1
        )
    return take_page(
        ((each.key, series_reply(each), len(each.levels)) for each in found), paging.limit
    )


def read(service: Service, access: Access, id: str) -> SeriesReply:
    with service.database.connect() as connection:
        return series_reply(_get(connection, access.tournament.key, id))


def change(service: Service, access: Access, id: str, body: SeriesChange) -> SeriesReply:
    def work(write: writes.Write) -> SeriesReply:
        old = _get(write.connection, write.key, id)
        new = declared(old, body, "")
        moved = [
            name
            for name in ("step", "start", "timezone")
            if getattr(old, name) != getattr(new, name)
        ]
        if moved and _has_record(write, old):
            if new.start is None or is_numbered(new) != is_numbered(old) or new.grid != old.grid:
                raise Conflict.at(
                    f"/{moved[0]}",
                    "a series' grid cannot change once it has an observation or a forecast",
                )
        elif moved and "start" not in body.model_fields_set:
            new.start = None
        if new != old:
            series.save(write.connection, write.key, [new], write.advance())
        return series_reply(new)

    return writes.write(service, access, work)


def _has_record(write: writes.Write, one: Series) -> bool:
    connection, key = write.connection, write.key
    if any((held.series == one.key).any() for _, held, _ in observations.walk(connection, key)):
        return True
    return len(events.about(connection, key, np.array([one.key]), UNTIMED, NEVER)) > 0


def _get(connection: Connection, tournament: int, id: str) -> Series:
    if found := series.find(connection, tournament, [id]):
        return found[id]
    raise NotFound(f"There is no series {id!r}.")
