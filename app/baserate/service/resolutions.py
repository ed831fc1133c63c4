"""Resolving, correcting, annulling and reopening events."""

from baserate.errors import Invalid
from baserate.intake.resolutions import apply_resolutions
from baserate.model.events import Action, Event, PendingResolution, Resolution
from baserate.model.replies import Page, Paging, Receipt, ResolutionReply, page_of
from baserate.model.requests import NewResolution, Posted, no_event
from baserate.model.times import to_datetime, to_micros
from baserate.service.runtime import writes
from baserate.service.runtime.access import Access
from baserate.service.runtime.context import Service
from baserate.store import events, packs, resolutions
from baserate.store.database import Connection


def resolve(service: Service, access: Access, body: Posted[NewResolution]) -> Receipt:
    asked = [
        _pending(item, location) for item, location in zip(body.items, body.locations, strict=True)
    ]

    def work(write: writes.Write) -> Receipt:
        ids = list(dict.fromkeys(pending.event for pending in asked))
        found = events.find(write.connection, write.key, ids, "update")
        timing = write.tournament.timing
        new, unchanged = apply_resolutions(
            asked, found, body.problems, timing=timing, now=write.now, author=write.author
        )
        if new:
            resolved_keys = {resolution.event for resolution in new}
            changed = [event for event in found.values() if event.key in resolved_keys]
            events.save(write.connection, write.key, changed, write.advance())
            resolutions.add(write.connection, write.key, new)
            packs.make(write.connection, write.key, list(resolved_keys), write.advance())
        return write.receipt(len(new), unchanged, body.problems)

    return writes.write(service, access, work)


def page(
    service: Service, access: Access, paging: Paging, event: str | None = None
) -> Page[ResolutionReply]:
    key = access.tournament.key
    with service.database.read() as connection:
        only = None if event is None else event_filter(connection, key, event).key
        found = resolutions.page(connection, key, paging.position(0)[0], paging.limit + 1, only)
        named = events.by_key(connection, key, list({each.event for _, each in found}))
    return page_of([(at, _reply(each, named[each.event])) for at, each in found], paging.limit)


def event_filter(connection: Connection, tournament: int, event: str) -> Event:
    """Find the event that an `event=` parameter names."""
    if found := events.find(connection, tournament, [event]):
        return found[event]
    raise Invalid.at("event", no_event(event))


def _pending(item: NewResolution, location: str) -> PendingResolution:
    action: Action = "annul" if item.annul else "reopen" if item.reopen else "resolve"
    resolved_at = None if item.resolved_at is None else to_micros(item.resolved_at)
    return PendingResolution(item.event, action, location, item.outcome, resolved_at, item.reason)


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
