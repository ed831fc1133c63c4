"""Resolving, correcting, annulling and reopening events."""

from collections.abc import Mapping
from itertools import islice

import numpy as np

from baserate.errors import Invalid
from baserate.intake.resolutions import apply_resolutions, outcome_number
from baserate.model.event_table import Events
from baserate.model.events import ANNULLED, RESOLVED, UNRESOLVED, Event
from baserate.model.replies import Page, Paging, Receipt, ResolutionReply, page_of
from baserate.model.requests import NewResolution, Posted, no_event
from baserate.model.resolutions import PendingResolutions, Resolution
from baserate.model.times import UNTIMED, to_datetime, to_micros
from baserate.service.runtime import writes
from baserate.service.runtime.access import Access
from baserate.service.runtime.context import Service
from baserate.store import events, packs, resolutions
from baserate.store.database import Connection


def resolve(service: Service, access: Access, body: Posted[NewResolution]) -> Receipt:
    def work(write: writes.Write) -> Receipt:
        connection, key, timing = write.connection, write.key, write.tournament.timing
        found = events.find(connection, key, list({item.event for item in body.items}), "update")
        asked, before = _pending(body, found), Events.of(list(found.values()))
        done = apply_resolutions(
            asked, before, body.problems, timing=timing, now=write.now, author=write.author
        )
        if len(changed := done.events.take(done.changed)):
            events.save(connection, key, changed, write.advance())
            resolutions.add(connection, key, done.resolutions, changed["block"])
            packs.make(connection, key, changed, write.advance())
        return write.receipt(len(changed), done.unchanged, body.problems)

    return writes.write(service, access, work)


def page(
    service: Service, access: Access, paging: Paging, event: str | None = None
) -> Page[ResolutionReply]:
    key = access.tournament.key
    with service.database.read() as connection:
        only = None if event is None else event_filter(connection, key, event)
        found = list(
            islice(
                resolutions.walk(connection, key, paging.position(0, -1), only), paging.limit + 1
            )
        )
        named = events.by_key(connection, key, list({each.event for _, each in found}))
    return page_of([(at, _reply(each, named[each.event])) for at, each in found], paging.limit)


def event_filter(connection: Connection, tournament: int, event: str) -> Event:
    """Find the event that an `event=` parameter names."""
    if found := events.find(connection, tournament, [event]):
        return found[event]
    raise Invalid.at("event", no_event(event))


def _pending(body: Posted[NewResolution], found: Mapping[str, Event]) -> PendingResolutions:
    """Read the items that name one of these events, and an outcome that it can have."""
    at, reasons = {id: row for row, id in enumerate(found)}, dict[str | None, int]()
    rows, locations = [], []
    for item, location in zip(body.items, body.locations, strict=True):
        action = ANNULLED if item.annul else UNRESOLVED if item.reopen else RESOLVED
        try:
            if item.event not in found:
                raise Invalid.at(f"{location}/event", no_event(item.event))
            outcome = (
                outcome_number(found[item.event], item.outcome, f"{location}/outcome")
                if action == RESOLVED
                else np.nan
            )
        except Invalid as error:
            body.problems.include(error)
            continue
        time = UNTIMED if item.resolved_at is None else to_micros(item.resolved_at)
        rows.append(
            (at[item.event], action, outcome, time, reasons.setdefault(item.reason, len(reasons)))
        )
        locations.append(location)
    if not rows:
        return PendingResolutions.empty()
    event, actions, outcomes, times, reason = map(np.array, zip(*rows, strict=True))
    return PendingResolutions(
        event, actions, outcomes, times, reason, list(reasons), locations.__getitem__
    )


def _reply(resolution: Resolution, event: Event) -> ResolutionReply:
    reply: ResolutionReply = {
        "event": event.id,
        "resolved_at": to_datetime(resolution.resolved_at),
        "received_at": to_datetime(resolution.received_at),
        "author": resolution.author,
        "reason": resolution.reason,
    }
    outcome = event.show(resolution.outcome)
    if outcome is not None:
        reply["outcome"] = outcome
    else:
        reply["annul" if resolution.action == "annul" else "reopen"] = True
    return reply
