"""Creating, reading, changing and deleting events."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from baserate.errors import Cause, Conflict, Invalid, NotFound
from baserate.intake.events import (
    changed,
    close_problem,
    differences,
    event_replies,
    unclosed_notes,
)
from baserate.intake.resolutions import early_problem
from baserate.model.event_table import Events
from baserate.model.events import Event, Status
from baserate.model.parameters import EventFilters
from baserate.model.replies import EventReply, EventsReceipt, Page, Paging, take_page
from baserate.model.requests import EventChange, NewEvent, Posted
from baserate.model.series import Catalogue
from baserate.model.tags import has_tags
from baserate.model.times import UNTIMED, present
from baserate.scoring.keys import distinct_values
from baserate.service.runtime import writes
from baserate.service.runtime.access import Access
from baserate.service.runtime.context import Service
from baserate.service.runtime.queue import PassOver
from baserate.store import bundles, events, packs, resolutions, series
from baserate.store.database import Connection

EVENTS_AT_ONCE = 1001
# Reading a block takes about as long as reading this many rows.
ROWS_IN_A_BLOCK = 200


def create(service: Service, access: Access, body: Posted[NewEvent]) -> EventsReceipt:
    declared = []
    for item, location in zip(body.items, body.locations, strict=True):
        try:
            declared.append((changed(Event(item.id, item.kind), item, location), location))
        except Invalid as error:
            body.problems.include(error)

    def work(write: writes.Write) -> EventsReceipt:
        stored = events.find(write.connection, write.key, [event.id for event, _ in declared])
        new: dict[str, Event] = {}
        unchanged = 0
        for event, location in declared:
            problem = close_problem(event, write.tournament.timing)
            if problem and event.id not in stored:
                body.problems.add(f"{location}/closes_at", problem)
                continue
            known = stored.get(event.id) or new.setdefault(event.id, event)
            if known is event:
                continue
            if not (fields := ", ".join(differences(event, known))):
                unchanged += 1
            elif event.id in stored:
                text = f"the event {event.id!r} exists, and differs in {fields}"
                cause = Cause("already_exists", text, "update it")
                body.problems.add(f"{location}/id", cause, Conflict)
            else:
                text = f"{event.id!r} is given twice, and differs in {fields}"
                body.problems.add(f"{location}/id", text)
        if new:
            keys = events.take_keys(write.connection, write.key, len(new))
            for key, event in zip(keys, new.values(), strict=True):
                event.key, event.created_at = key, write.now
            write.advance()
            events.add_rows(write.connection, write.key, list(new.values()), [0] * len(new))
        receipt = write.receipt(len(new), unchanged, body.problems)
        return {
            **receipt,
            "notes": unclosed_notes(
                Events.of([each for each in new.values() if each.closes_at is None])
            ),
        }

    return writes.write(service, access, work)


def page(
    service: Service,
    access: Access,
    paging: Paging,
    status: Status | Literal["open"] | None = None,
    filters: EventFilters = EventFilters(),  # noqa: B008
) -> Page[EventReply]:
    key, (after,) = access.tournament.key, paging.position(-1)
    open_at = present() if status == "open" and not access.organises else UNTIMED
    filtered = filters.tag or filters.kind or open_at != UNTIMED
    at_once = EVENTS_AT_ONCE if filtered else min(paging.limit + 1, EVENTS_AT_ONCE)

    def passing(
        connection: Connection, pass_over: PassOver
    ) -> Iterator[tuple[int, EventReply, int]]:
        room = paging.limit + 1
        for some in events.walk(connection, key, after, at_once, status):
            if not len(some):
                pass_over(ROWS_IN_A_BLOCK)
                continue
            catalogue = catalogue_of(connection, key, some if filters.tag else Events())
            passes = has_tags(some, catalogue, filters.tag) & (open_at <= some.open_until)
            passes &= some.of_kind(filters.kind) if filters.kind else True
            pass_over(ROWS_IN_A_BLOCK if some.has("block").any() else int((~passes).sum()))
            some = some.take(np.flatnonzero(passes)[:room])
            room -= len(some)
            replies = event_replies(
                some, catalogue if filters.tag else catalogue_of(connection, key, some)
            )
            for at, reply in zip(some["key"].tolist(), replies, strict=True):
                yield at, reply, len(reply["categories"] or reply["levels"] or ())

    def read(pass_over: PassOver) -> Page[EventReply]:
        with service.database.connect() as connection:
            return take_page(passing(connection, pass_over), paging.limit)

    return service.queue.if_long(read)


def every(service: Service, access: Access) -> tuple[Events, Catalogue]:
    with service.database.read() as connection:
        found = events.every(connection, access.tournament.key)
        return found, catalogue_of(connection, access.tournament.key, found)


def read(service: Service, access: Access, event: str) -> EventReply:
    key = access.tournament.key
    with service.database.connect() as connection:
        found = Events.of([_only(events.find(connection, key, [event]), event)])
        return event_replies(found, catalogue_of(connection, key, found))[0]


def catalogue_of(connection: Connection, tournament: int, found: Events) -> Catalogue:
    """Fetch the series that some events belong to."""
    keys = distinct_values(found["series"][found.has("series")])
    return series.by_key(connection, tournament, keys.tolist())


def change(service: Service, access: Access, event: str, body: EventChange) -> EventReply:
    def work(write: writes.Write) -> EventReply:
        old = _only(events.find(write.connection, write.key, [event], "update"), event)
        new = changed(old, body, "")
        fields = differences(old, new)
        fixed = [name for name in fields if name in ("kind", "categories", "ordered", "levels")]
        if fixed and _has_record(write, old, outcomes=fixed != ["levels"]):
            cause = f"the field {fixed[0]} cannot change once an event has a forecast or an outcome"
            raise Conflict.at(f"/{fixed[0]}", cause)
        if "closes_at" in fields and (problem := close_problem(new, write.tournament.timing)):
            raise Invalid.at("/closes_at", problem)
        if new.status == "unresolved" and "closes_at" in body.model_fields_set:
            new.resolved_at = None  # The organiser has moved a reopened event's cut-off.
        moved = [name for name in fields if name in ("opens_at", "closes_at")]
        resolved_at = new.resolved_at if moved and new.status == "resolved" else None
        if resolved_at and (early := early_problem(new, resolved_at, write.tournament.timing)):
            raise Conflict.at(f"/{moved[-1]}", early)
        table = Events.of([new])
        if new != old:
            events.save(write.connection, write.key, table, write.advance())
            if new.status != "unresolved":
                packs.make(write.connection, write.key, table, write.advance())
        return event_replies(table, catalogue_of(write.connection, write.key, table))[0]

    return writes.write(service, access, work)


def delete(service: Service, access: Access, event: str) -> None:
    def work(write: writes.Write) -> None:
        found = _only(events.find(write.connection, write.key, [event], "update"), event)
        if _has_record(write, found, outcomes=True):
            raise Conflict(f"{event!r} has forecasts or an outcome, which are kept. Annul it.")
        write.advance()
        events.remove(write.connection, write.key, found)

    writes.write(service, access, work)


def _has_record(write: writes.Write, event: Event, *, outcomes: bool) -> bool:
    return bundles.any_on(write.connection, write.key, event) or (
        outcomes and len(resolutions.load(write.connection, write.key, Events.of([event]))) > 0
    )


def _only(found: dict[str, Event], event: str) -> Event:
    if event not in found:
        raise NotFound(f"There is no event {event!r}.")
    return found[event]
