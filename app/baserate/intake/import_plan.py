"""What an organiser's upload would change, worked out without touching storage."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from baserate.errors import BaserateError, Conflict, Invalid
from baserate.intake.events import close_problem, definition_problem, unclosed_notes
from baserate.intake.forecasts import Checked, Validator, check
from baserate.intake.repeats import drop_repeats
from baserate.intake.resolutions import apply_resolutions, early_problem
from baserate.model.batch import Upload
from baserate.model.default_rule import default_rule
from baserate.model.events import Event, Resolution
from baserate.model.history import History
from baserate.model.import_options import ImportOptions
from baserate.model.replies import ImportReceipt
from baserate.model.requests import needs_reason, reserved_problem
from baserate.model.times import UNTIMED
from baserate.model.tournament import Entrant, Tournament
from baserate.scoring.arrays import constant

FILLABLE = ("title", "opens_at", "closes_at", "weight", "scale", "reference_class", "cluster")

LATE = "Forecasts made after the cut-off, kept and not scored: {:,}."
BEFORE_TIMED = (
    "Forecasts without made_at, which do not replace their entrant's timed ones: {:,}. "
    "Give a later made_at to do that."
)


@dataclass(frozen=True)
class Stored:
    """What the tournament already holds of the things that an upload names, and its next keys.

    `live` holds the keys of the events that have live forecasts.
    """

    tournament: Tournament
    entrants: Mapping[str, Entrant]
    events: Mapping[str, Event]
    history: History
    live: Collection[int] = ()
    next_entrant: int = 0
    next_event: int = 0


@dataclass(frozen=True)
class ImportPlan:
    """New entrants and events have the next keys, in order."""

    entrants: list[Entrant]
    new_events: list[Event]
    changed_events: list[Event]
    history: History
    resolutions: list[Resolution]
    first_rule: str | None
    receipt: ImportReceipt


def plan_import(
    upload: Upload, stored: Stored, options: ImportOptions, *, now: int, author: str, store: bool
) -> ImportPlan:
    """Plan an import. Without `store` the file is only scored, so events need no `closes_at`."""
    batch, problems, notes = upload.batch, upload.problems, list(upload.notes)
    events, new_events, filled = _merge_events(upload, stored, now, store)
    validator = Validator(batch, problems)
    validator.reject_named("entrant", [reserved_problem(name) for name in batch.entrants])
    targets = [events.get(name) for name in batch.events]
    checked = check(validator, targets, most_numbers=None)
    validator.reject(batch.made_at > now, "made_at", lambda _: "made_at must not be in the future")

    # Only an entrant with a good row is created.
    active = np.full(len(batch.entrants), validator.good.all())
    if not active.all():
        active[batch.entrant[validator.good]] = True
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
        constant(now, len(batch)),
        checked.forecasts,
    )
    unchanged = drop_repeats(validator, arriving, stored.history, options)
    timing = stored.tournament.timing
    resolutions, same = apply_resolutions(
        upload.resolutions, events, problems, timing=timing, now=now, author=author
    )
    if stored.live and not (options.reason or "").strip():
        closed = [
            needs_reason(
                f"the event {on.id!r} took live forecasts and has closed, so adding or changing one"
            )
            if on and on.key in stored.live and _has_closed(on, now)
            else None
            for on in targets
        ]
        validator.reject_named("event", closed, Conflict)
    history = arriving if validator.good.all() else arriving[validator.good]

    if lacking := checked.incomplete[validator.good[checked.incomplete]].tolist():
        notes.append(
            f"Forecasts that lack one of their event's levels, kept and counted as skipped: "
            f"{len(lacking):,}. The first is at {batch.location(min(lacking), 'forecast')}."
        )
    counts = {
        LATE: _late(validator, targets, now),
        BEFORE_TIMED: _before_timed(history, stored.history),
        "Stored events that took tags or settings that they lacked: {:,}.": len(filled),
        "Bad rows left out, beyond those listed: {:,}.": problems.count - len(problems.listed),
    }
    notes += [note.format(count) for note, count in counts.items() if count]
    notes += unclosed_notes(new_events)

    touched = filled | {each.event for each in resolutions}
    if stored.events:
        touched.update(np.flatnonzero(np.bincount(history.event)).tolist())
    changed = [each for each in events.values() if each.key in touched and each.id in stored.events]
    receipt: ImportReceipt = {
        "entrants": len(entrants),
        "events": len(new_events),
        "forecasts": len(history),
        "resolutions": len(resolutions),
        "unchanged": unchanged + same,
        "skipped": problems.listed,
        "notes": notes,
    }
    first_rule = stored.tournament.first_rule
    if first_rule is None and len(history):
        first_rule = _first_rule(validator, checked, targets)
    return ImportPlan(entrants, new_events, changed, history, resolutions, first_rule, receipt)


def _late(validator: Validator, targets: Sequence[Event | None], now: int) -> int:
    batch = validator.batch
    if (batch.made_at == UNTIMED).all():
        return 0
    ends = [now if not event or event.cutoff is None else event.cutoff for event in targets]
    return int((validator.good & (batch.made_at > np.array(ends)[batch.event])).sum())


def _has_closed(event: Event, now: int) -> bool:
    return event.cutoff is not None and event.cutoff <= now


def _first_rule(validator: Validator, checked: Checked, targets: Sequence[Event | None]) -> str:
    """Name the rule that suits most of the good rows, whatever their order in the file."""
    good = validator.good
    event = validator.batch.event if good.all() else validator.batch.event[good]
    form, votes = int(checked.forecasts.form[good.argmax()]), Counter[str]()
    for target, count in zip(targets, np.bincount(event).tolist(), strict=False):
        if count and target:
            votes[default_rule(target, form)] += count  # A file holds forecasts of one form.
    return max(sorted(votes), key=votes.__getitem__)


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


def _merge_events(
    upload: Upload, stored: Stored, now: int, store: bool
) -> tuple[dict[str, Event], list[Event], set[int]]:
    """Return every usable event by id, the new ones, and the keys of stored ones that changed."""
    events, filled = dict(stored.events), set()
    new: list[Event] = []
    for at, stated in enumerate(upload.events):
        known = events.get(stated.id)
        event, cause = (stated, None) if known is None else _filled_in(known, stated)
        error: type[BaserateError] = Conflict if cause else Invalid
        if cause is None and event is not known:
            cause = _problem(event, stored.tournament)
        if cause is None and known is None and store:
            cause = close_problem(event, stored.tournament.timing)
        if cause:
            upload.problems.add(upload.location(at), f"the event {stated.id!r}: {cause}", error)
            events.pop(stated.id, None)
        elif known is None:
            event.key, event.created_at = stored.next_event + len(new), now
            events[event.id] = event
            new.append(event)
        elif event is not known:
            events[event.id] = event
            filled.add(event.key)
    return events, new, filled


def _problem(event: Event, tournament: Tournament) -> str | None:
    if cause := definition_problem(event):
        return cause[1]
    if event.status == "resolved" and event.resolved_at is not None:
        early = early_problem(event, event.resolved_at, tournament.timing)
        return str(early) if early else None
    return None


def _filled_in(known: Event, stated: Event) -> tuple[Event, str | None]:
    """Fill a stored event's missing fields from the file, or say where the two disagree."""
    if stated.kind != known.kind:
        return known, f"it is {known.kind}, and the file makes it {stated.kind}"
    if stated.ordered and (not known.ordered or stated.categories != known.categories):
        return known, "its categories are stored in another order, or in none"
    changes = {}
    for name in FILLABLE:
        said, held = getattr(stated, name), getattr(known, name)
        if said is not None and said != held:
            if held is not None:
                return known, f"it is stored with another {name}; update the event to change that"
            changes[name] = said
    for name, said in stated.tags.items():
        if known.tags.get(name, said) != said:
            return known, f"its tag {name} is stored as {known.tags[name]!r}, not {said!r}"
    if not stated.tags.keys() <= known.tags.keys():
        changes["tags"] = known.tags | stated.tags
    return replace(known, **changes) if changes else known, None
