"""What an organiser's upload would change, worked out without touching storage."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from app.model.batch import Upload
from app.model.errors import Conflict, Invalid, Refusal
from app.model.events import Event, Resolution
from app.model.history import History
from app.model.replies import ImportReceipt
from app.model.requests import reserved_fault
from app.model.times import UNTIMED
from app.model.tournament import Entrant, Tournament
from app.scoring.rules import natural_rule
from app.service.checks import Sieve, check, sieve_of
from app.service.definitions import definition_fault
from app.service.repeats import drop_repeats
from app.service.rulings import apply_rulings, early_fault

FILLABLE = ("title", "opens_at", "closes_at", "weight", "scale", "reference_class", "cluster")

LATE = "Forecasts made after the cut-off, kept and not scored: {:,}."
BEFORE_TIMED = (
    "Forecasts without made_at, which do not replace their entrant's timed ones: {:,}. "
    "Give a later made_at to do that."
)
KNOWN_ONLY_NOW = (
    "Closed events whose outcomes count as known only now: {:,}. The stand-in for a skipped event "
    "learns nothing from them; name a resolved_at column to say when they were known."
)


@dataclass(frozen=True)
class Stored:
    """What the tournament already holds of the things that an upload names, and its next keys."""

    tournament: Tournament
    entrants: Mapping[str, Entrant]
    events: Mapping[str, Event]
    history: History
    next_entrant: int = 0
    next_event: int = 0


@dataclass(frozen=True)
class Plan:
    """New entrants and events have the next keys, in order."""

    entrants: list[Entrant]
    new_events: list[Event]
    changed_events: list[Event]
    history: History
    resolutions: list[Resolution]
    first_rule: str | None
    receipt: ImportReceipt


def plan_import(
    upload: Upload, stored: Stored, *, now: int, author: str, reason: str | None
) -> Plan:
    batch, faults, notes = upload.batch, upload.faults, list(upload.notes)
    events, new_events, filled = _merge_events(upload, stored, now)
    sieve = sieve_of(batch, faults)
    sieve.reject_named("entrant", [reserved_fault(name) for name in batch.entrants])
    targets = [events.get(name) for name in batch.events]
    checked = check(sieve, targets, most_numbers=None)
    sieve.reject(batch.made_at > now, "made_at", lambda _: "made_at must not be in the future")

    # Only an entrant with a good row is created.
    active = np.zeros(len(batch.entrants), dtype=bool)
    active[batch.entrant[sieve.good]] = True
    known = dict(stored.entrants)
    entrants: list[Entrant] = []
    for name, is_active in zip(batch.entrants, active.tolist(), strict=True):
        if is_active and name not in known:
            entrants.append(Entrant(stored.next_entrant + len(entrants), name, None, now))
            known[name] = entrants[-1]
    keys = [known[name].key if name in known else 0 for name in batch.entrants]
    arriving = History(
        np.array(keys, dtype=np.int32).take(batch.entrant),
        np.array([event.key if event else 0 for event in targets], np.int64).take(batch.event),
        batch.made_at,
        np.full(len(batch), now),
        checked.forecasts,
    )
    unchanged = drop_repeats(sieve, arriving, stored.history, live=False, reason=reason)
    history = arriving if sieve.good.all() else arriving[sieve.good]
    resolutions, same = apply_rulings(
        upload.rulings, events, faults, timing=stored.tournament.timing, now=now, author=author
    )

    if lacking := checked.incomplete[sieve.good[checked.incomplete]].tolist():
        notes.append(
            f"Forecasts that lack one of their event's levels, kept and counted as skipped: "
            f"{len(lacking):,}. The first is at {batch.place(min(lacking), 'forecast')}."
        )
    counts = {
        LATE: _late(sieve, targets, now),
        BEFORE_TIMED: _before_timed(history, stored.history),
        KNOWN_ONLY_NOW: _known_only_now(new_events, now),
        "Stored events that took tags or settings that they lacked: {:,}.": len(filled),
        "Bad rows left out, beyond those listed: {:,}.": faults.count - len(faults.listed),
    }
    notes += [note.format(count) for note, count in counts.items() if count]

    touched = filled | {each.event for each in resolutions} | set(_distinct(history))
    changed = [each for each in events.values() if each.key in touched and each.id in stored.events]
    first = checked.shapes[checked.shape[sieve.good.argmax()]] if len(history) else None
    receipt: ImportReceipt = {
        "entrants": len(entrants),
        "events": len(new_events),
        "forecasts": len(history),
        "resolutions": len(resolutions),
        "unchanged": unchanged + same,
        "skipped": faults.listed,
        "notes": notes,
    }
    first_rule = stored.tournament.first_rule or (natural_rule(first) if first else None)
    return Plan(entrants, new_events, changed, history, resolutions, first_rule, receipt)


def _late(sieve: Sieve, targets: Sequence[Event | None], now: int) -> int:
    batch = sieve.batch
    if (batch.made_at == UNTIMED).all():
        return 0
    ends = [now if not event or event.cutoff is None else event.cutoff for event in targets]
    return int((sieve.good & (batch.made_at > np.array(ends)[batch.event])).sum())


def _known_only_now(events: Sequence[Event], now: int) -> int:
    """Count the events that the stand-in could learn from, had the file said when they resolved."""
    return sum(
        event.kind != "numeric" and event.resolved_at == now and event.cutoff != now
        for event in events
    )


def _before_timed(arriving: History, stored: History) -> int:
    """Count the untimed arrivals whose entrant has a timed forecast stored on the same event."""
    timed = stored.made_at != UNTIMED
    if not timed.any():
        return 0
    new, held = (
        history.event[rows].astype(np.int64) << 32 | history.entrant[rows]
        for history, rows in ((arriving, arriving.made_at == UNTIMED), (stored, timed))
    )
    return int(np.isin(new, held).sum())


def _distinct(history: History) -> list[int]:
    keys: list[int] = np.flatnonzero(np.bincount(history.event)).tolist()
    return keys


def _merge_events(
    upload: Upload, stored: Stored, now: int
) -> tuple[dict[str, Event], list[Event], set[int]]:
    """Return every usable event by id, the new ones, and the keys of stored ones that changed."""
    events, filled = dict(stored.events), set()
    new: list[Event] = []
    for at, stated in enumerate(upload.events):
        known = events.get(stated.id)
        event, fault = (stated, None) if known is None else _filled_in(known, stated)
        refusal: type[Refusal] = Conflict if fault else Invalid
        if fault is None and event is not known:
            fault = _fault(event, stored.tournament)
        if fault:
            upload.faults.add(upload.place(at), f"the event {stated.id!r}: {fault}", refusal)
            events.pop(stated.id, None)
        elif known is None:
            event.key, event.created_at = stored.next_event + len(new), now
            events[event.id] = event
            new.append(event)
        elif event is not known:
            events[event.id] = event
            filled.add(event.key)
    return events, new, filled


def _fault(event: Event, tournament: Tournament) -> str | None:
    if fault := definition_fault(event):
        return fault[1]
    if event.status == "resolved" and event.resolved_at is not None:
        return early_fault(event, event.resolved_at, tournament.timing)
    return None


def _filled_in(known: Event, stated: Event) -> tuple[Event, str | None]:
    """Give a stored event what the file says and it lacks, or say where the two disagree."""
    if stated.kind != known.kind:
        return known, f"it is {known.kind}, and the file makes it {stated.kind}"
    if stated.ordered and (not known.ordered or stated.categories != known.categories):
        return known, "its categories are stored in another order, or in none"
    changes = {}
    for name in FILLABLE:
        said, held = getattr(stated, name), getattr(known, name)
        if said is not None and said != held:
            if held is not None:
                return known, f"it is stored with another {name}; PATCH the event to change that"
            changes[name] = said
    for name, said in stated.tags.items():
        if known.tags.get(name, said) != said:
            return known, f"its tag {name} is stored as {known.tags[name]!r}, not {said!r}"
    if not stated.tags.keys() <= known.tags.keys():
        changes["tags"] = known.tags | stated.tags
    return replace(known, **changes) if changes else known, None
