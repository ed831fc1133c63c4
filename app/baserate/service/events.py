"""Creating, reading, changing and deleting events."""

from collections.abc import Iterator
from typing import Literal

from baserate.errors import Cause, Conflict, Invalid, NotFound
from baserate.intake.events import changed, close_problem, differences, event_reply, unclosed_notes
from baserate.intake.resolutions import early_problem
from baserate.model.events import Event, Status, tag_filter
from baserate.model.parameters import EventFilters
from baserate.model.replies import EventReply, EventsReceipt, Page, Paging, take_page
from baserate.model.requests import EventChange, NewEvent, Posted
from baserate.model.times import UNTIMED, present
from baserate.service.runtime import writes
from baserate.service.runtime.access import Access
from baserate.service.runtime.context import Service
from baserate.service.runtime.queue import PassOver
from baserate.store import bundles, events, packs, resolutions
from baserate.store.database import Connection

EVENTS_AT_ONCE = 1001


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
            events.add(write.connection, write.key, list(new.values()), write.advance())
        receipt = write.receipt(len(new), unchanged, body.problems)
        return {**receipt, "notes": unclosed_notes(new.values())}

    return writes.write(service, access, work)


def page(
    service: Service,
    access: Access,
    paging: Paging,
    status: Status | Literal["open"] | None = None,
    filters: EventFilters = EventFilters(),  # noqa: B008
) -> Page[EventReply]:
    has_tags = tag_filter(filters.tag)
    key, (after,) = access.tournament.key, paging.position(-1)
    open_at = present() if status == "open" and not access.organises else UNTIMED

    def passes(event: Event) -> bool:
        return (
            filters.kind in (None, event.kind) and has_tags(event) and open_at <= event.open_until
        )

    filtered = filters.tag or filters.kind or open_at != UNTIMED
    at_once = EVENTS_AT_ONCE if filtered else min(paging.limit + 1, EVENTS_AT_ONCE)

    def passing(connection: Connection, pass_over: PassOver) -> Iterator[tuple[int, Event, int]]:
        last = after
        while some := events.page(connection, key, last, at_once, status):
            for event in some:
                if passes(event):
                    yield event.key, event, len(event.categories) + len(event.levels)
                else:
                    pass_over(1)
            last = some[-1].key

    def read(pass_over: PassOver) -> Page[EventReply]:
        with service.database.connect() as connection:
            found = take_page(passing(connection, pass_over), paging.limit)
        return {"items": list(map(event_reply, found["items"])), "next": found["next"]}

    return service.queue.if_long(read)


def every(service: Service, access: Access) -> list[EventReply]:
    with service.database.connect() as connection:
        return list(map(event_reply, events.page(connection, access.tournament.key)))


def read(service: Service, access: Access, event: str) -> EventReply:
    with service.database.connect() as connection:
        return event_reply(_only(events.find(connection, access.tournament.key, [event]), event))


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
        if new != old:
            events.save(write.connection, write.key, [new], write.advance())
            if new.status != "unresolved":
                packs.make(write.connection, write.key, [new.key], write.advance())
        return event_reply(new)

    return writes.write(service, access, work)


def delete(service: Service, access: Access, event: str) -> None:
    def work(write: writes.Write) -> None:
        found = _only(events.find(write.connection, write.key, [event], "update"), event)
        if _has_record(write, found, outcomes=True):
            raise Conflict(f"{event!r} has forecasts or an outcome, which are kept. Annul it.")
        write.advance()
        events.remove(write.connection, write.key, found.key)

    writes.write(service, access, work)


def _has_record(write: writes.Write, event: Event, *, outcomes: bool) -> bool:
    return bundles.any_on(write.connection, write.key, event.key) or (
        outcomes and bool(resolutions.load(write.connection, write.key, [event.key]))
    )


def _only(found: dict[str, Event], event: str) -> Event:
    if event not in found:
        raise NotFound(f"There is no event {event!r}.")
    return found[event]
