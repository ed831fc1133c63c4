"""Submitting forecasts live."""

import numpy as np

from baserate.errors import Cause, Conflict, Forbidden, ProblemList
from baserate.intake.forecasts import Validator, batch_of, check_complete
from baserate.intake.repeats import drop_repeats
from baserate.model.batch import Batch
from baserate.model.default_rule import default_rule
from baserate.model.events import Event
from baserate.model.history import History
from baserate.model.limits import LIMITS
from baserate.model.replies import Receipt
from baserate.model.requests import Posted, Submission, no_entrant
from baserate.model.times import to_text
from baserate.service.runtime import writes
from baserate.service.runtime.access import Access
from baserate.service.runtime.context import Service
from baserate.store import bundles, entrants, events


def submit(service: Service, access: Access, body: Posted[Submission]) -> Receipt:
    items, locations = [], []
    for item, location in zip(body.items, body.locations, strict=True):
        if item.entrant or access.entrant:
            items.append(item)
            locations.append(location)
        else:
            body.problems.add(f"{location}/entrant", "an organiser must say whose forecast this is")
    authors = [item.entrant or access.entrant or "" for item in items]
    batch = batch_of(items, locations, authors, [item.event for item in items])

    def work(write: writes.Write) -> Receipt:
        created, unchanged = record_live(write, access, batch, body.problems)
        return write.receipt(created, unchanged, body.problems)

    return writes.submit(service, access, work)


def record_live(
    write: writes.Write,
    access: Access,
    batch: Batch,
    problems: ProblemList,
    *,
    dry_run: bool = False,
) -> tuple[int, int]:
    """Stamp and store forecasts on open events. Return how many were new, and how many not."""
    if access.entrant and (others := set(batch.entrants) - {access.entrant}):
        raise Forbidden(f"This token submits for {access.entrant!r}, not for {min(others)!r}.")
    connection, validator = write.connection, Validator(batch, problems)
    found = entrants.find(connection, write.key, batch.entrants, lock=True)
    authors = [found.get(name) for name in batch.entrants]
    known = events.find(connection, write.key, batch.events, "share")
    targets = [known.get(name) for name in batch.events]
    unknown = [
        None if author else no_entrant(name)
        for name, author in zip(batch.entrants, authors, strict=True)
    ]
    validator.reject_named("entrant", unknown)
    checked = check_complete(validator, targets, LIMITS.numbers)

    now = np.full(len(batch), write.now)
    arriving = History(
        np.array([each.key if each else 0 for each in authors], dtype=np.int32)[batch.entrant],
        np.array([each.key if each else 0 for each in targets], dtype=np.int64)[batch.event],
        now,
        now,
        checked.forecasts,
    )
    only = next(iter(found.values())).key if len(found) == 1 else None
    stored = bundles.load(connection, write.key, [event.key for event in known.values()], only)
    unchanged = drop_repeats(validator, arriving, stored)
    shut = [_why_not_open(event, access, write.now) if event else None for event in targets]
    validator.reject_named("event", [why and Cause("not_open", why) for why in shut], Conflict)

    new = arriving if validator.good.all() else arriving[validator.good]
    if len(new) and not dry_run:
        if write.tournament.first_rule is None:
            first = known[batch.events[batch.event[validator.good.argmax()]]]
            # An entrant must not choose the kind of event that the board shows, by being first.
            among = [] if access.organises else events.page(connection, write.key)
            write.change(first_rule=default_rule(first, new.forecasts.form[0], among))
        bundles.add(connection, write.key, new, write.author, None)
    return len(new), unchanged


def _why_not_open(event: Event, access: Access, now: int) -> str | None:
    if event.status != "unresolved":
        return f"the event {event.id!r} is already {event.status}"
    if event.opens_at is not None and now < event.opens_at:
        return f"the event {event.id!r} is not open yet: it opens at {to_text(event.opens_at)}"
    if event.cutoff is not None and (now > event.cutoff or event.resolved_at is not None):
        return f"the event {event.id!r} closed at {to_text(event.cutoff)}"
    if now > event.open_until and not access.organises:
        return (
            f"the event {event.id!r} has no closes_at, so it took forecasts only for a day, until "
            f"{to_text(event.open_until)}. An organiser can give it a closes_at"
        )
    return None
