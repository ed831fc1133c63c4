"""Submitting forecasts live."""

from collections.abc import Callable, Sequence

import numpy as np

from baserate.errors import Cause, Conflict, Forbidden, ProblemList
from baserate.intake.forecasts import Targets, Validator, check_complete
from baserate.intake.repeats import drop_repeats
from baserate.model.batch import Batch
from baserate.model.default_rule import first_rule
from baserate.model.event_table import Events
from baserate.model.events import Event
from baserate.model.history import History
from baserate.model.limits import LIMITS
from baserate.model.requests import no_entrant
from baserate.model.times import to_text
from baserate.scoring.arrays import Ints
from baserate.service.runtime import writes
from baserate.service.runtime.access import Access
from baserate.store import bundles, entrants, events


def record_live(
    write: writes.Write,
    access: Access,
    batch: Batch,
    problems: ProblemList,
    *,
    dry_run: bool = False,
) -> tuple[int, int]:
    """Stamp and store forecasts on open events. Return how many were new, and how many not."""
    validator = Validator(batch, problems)
    authors = lock_authors(write, access, validator)
    known = events.find(write.connection, write.key, ids := list(batch.events), "share")
    named = [known.get(name) for name in ids]
    targets, shut = (
        Targets.of(named),
        [why_not_open(each, access, write.now) if each else None for each in named],
    )
    new, unchanged = vet(write, validator, authors, targets, shut, LIMITS.numbers)
    if len(new) and not dry_run:
        event = batch.event[validator.good]
        store_live(
            write, access, new, targets.block[event], lambda: Events.of([known[ids[event[0]]]])
        )
    return len(new), unchanged


def lock_authors(write: writes.Write, access: Access, validator: Validator) -> Ints:
    """Return the key of each of the batch's entrants, and reject the rows of unknown ones."""
    names = validator.batch.entrants
    if access.entrant and (others := set(names) - {access.entrant}):
        raise Forbidden(f"This token submits for {access.entrant!r}, not for {min(others)!r}.")
    found = entrants.find(write.connection, write.key, names, lock=True)
    validator.reject_named(
        "entrant", [None if name in found else no_entrant(name) for name in names]
    )
    return np.array([found[name].key if name in found else 0 for name in names], dtype=np.int32)


def vet(
    write: writes.Write,
    validator: Validator,
    authors: Ints,
    targets: Targets,
    shut: Sequence[Cause | None],
    most_numbers: int | None,
) -> tuple[History, int]:
    """Return the good forecasts that are new, stamped, and count those that are stored already.

    `shut` says why each of the batch's events takes no forecast, if so.
    """
    batch = validator.batch
    checked = check_complete(validator, targets, most_numbers)
    now, known = np.full(len(batch), write.now), targets.definition >= 0
    arriving = History(
        authors[batch.entrant], targets.key[batch.event], now, now, checked.forecasts
    )
    only = int(authors[0]) if len(authors) == 1 else None
    stored = bundles.load(
        write.connection, write.key, targets.key[known], targets.block[known], only
    )
    unchanged = drop_repeats(validator, arriving, stored)
    validator.reject_named("event", shut, Conflict)
    return arriving if validator.good.all() else arriving[validator.good], unchanged


def store_live(
    write: writes.Write,
    access: Access,
    new: History,
    block: Ints,
    first_event: Callable[[], Events],
) -> None:
    if write.tournament.first_rule is None:
        # An entrant must not choose the kind of event that the board shows, by being first.
        among = Events() if access.organises else events.every(write.connection, write.key)
        write.change(first_rule=first_rule(first_event(), new.forecasts.form[0], among))
    bundles.add(write.connection, write.key, new, block, write.author, None)


def why_not_open(event: Event, access: Access, now: int) -> Cause | None:
    if event.status != "unresolved":
        why = f"is already {event.status}"
    elif event.opens_at is not None and now < event.opens_at:
        why = f"is not open yet: it opens at {to_text(event.opens_at)}"
    elif event.cutoff is not None and (now > event.cutoff or event.resolved_at is not None):
        why = f"closed at {to_text(event.cutoff)}"
    elif now > event.open_until and not access.organises:
        why = (
            f"has no closes_at, so it took forecasts only for a day, until "
            f"{to_text(event.open_until)}. An organiser can give it a closes_at"
        )
    else:
        return None
    return Cause("not_open", f"the event {event.id!r} {why}")
