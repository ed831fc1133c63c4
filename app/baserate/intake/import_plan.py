"""What an organiser's upload would change, worked out without touching storage."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from baserate.errors import Cause, Conflict
from baserate.intake.events import unclosed_notes
from baserate.intake.forecasts import Checked, Targets, Validator, check
from baserate.intake.merging import merge_events
from baserate.intake.observations import Observed, observe
from baserate.intake.repeats import drop_repeats
from baserate.intake.resolutions import apply_resolutions
from baserate.intake.series_plan import SeriesPlan
from baserate.model.batch import Batch, Upload
from baserate.model.default_rule import default_rule
from baserate.model.event_table import Events
from baserate.model.history import History
from baserate.model.import_options import ImportOptions
from baserate.model.replies import ImportReceipt
from baserate.model.requests import needs_reason, reserved_problem
from baserate.model.resolutions import Resolutions
from baserate.model.series import Observations
from baserate.model.times import NEVER, UNTIMED
from baserate.model.tournament import Entrant, Tournament
from baserate.scoring.arrays import Bools, Ints, constant

LATE = "Forecasts made after the cut-off, kept and not scored: {:,}."
BEFORE_TIMED = (
    "Forecasts without made_at, which do not replace their entrant's timed ones: {:,}. "
    "Give a later made_at to do that."
)


@dataclass(frozen=True)
class Stored:
    """What the tournament already holds of the things that an upload names, and its next keys.

    `events` includes those that its observations are about. `live` marks the ones that it forecasts
    and that have live forecasts.
    """

    tournament: Tournament
    entrants: Mapping[str, Entrant] = field(default_factory=dict)
    events: Events = field(default_factory=Events)
    history: History = field(default_factory=History.empty)
    live: Bools = field(default_factory=lambda: np.zeros(0, dtype=bool))
    observations: Observations = field(default_factory=Observations.join)
    has_series: bool = False
    next_entrant: int = 0
    next_event: int = 0


@dataclass(frozen=True)
class ImportPlan:
    """New entrants and events have the next keys, in order."""

    entrants: list[Entrant]
    new_events: Events
    changed_events: Events
    history: History
    resolutions: Resolutions
    observed: Observed | None
    first_rule: str | None
    receipt: ImportReceipt


def plan_import(
    upload: Upload,
    series: SeriesPlan | None,
    stored: Stored,
    options: ImportOptions,
    *,
    now: int,
    author: str,
    store: bool,
) -> ImportPlan:
    """Plan an import. Without `store` the file is only scored, so events need no `closes_at`."""
    batch, problems, notes = upload.batch, upload.problems, list(upload.notes)
    timing, old = stored.tournament.timing, len(stored.events)
    if series:
        upload = series.with_closes(upload, stored.events)
    events, rows, filled = merge_events(
        upload, stored.events, timing, stored.next_event, now, store=store
    )
    targets = Targets.at(events, rows)

    validator, has_series = Validator(batch, problems), bool(series) or stored.has_series
    reserved = [
        reserved_problem(name, naive=has_series and name not in stored.entrants)
        for name in batch.entrants
    ]
    validator.reject_named("entrant", reserved)
    checked = check(validator, targets, most_numbers=None)
    is_timed = batch.made_at.max(initial=UNTIMED) > UNTIMED
    if is_timed:
        validator.reject(
            batch.made_at > now, "made_at", lambda _: "made_at must not be in the future"
        )
    entrants, keys = _entrants(validator, stored, now)
    arriving = History(
        keys.take(batch.entrant),
        targets.key.take(batch.event),
        batch.made_at,
        constant(now, len(batch)),
        checked.forecasts,
    )
    unchanged = drop_repeats(validator, arriving, stored.history, options)

    resolve = partial(apply_resolutions, problems=problems, timing=timing, now=now, author=author)
    own, observed = resolve(asked := upload.resolutions.moved(rows), events), None
    applied = [own]
    if series:
        newcomers = np.append(filled, np.arange(old, len(events)))
        events, observed, asked = observe(
            series,
            stored.observations,
            own.events,
            old,
            newcomers,
            asked.event,
            problems,
            now=now,
            author=author,
        )
        applied.append(resolve(asked, events))
    events = applied[-1].events

    if stored.live.any() and not (options.reason or "").strip():
        closed = np.zeros(len(events) + 1, dtype=bool)
        closed[:old] = stored.live & (events.cutoff[:old] <= now)
        validator.reject(closed[rows][batch.event], "event", partial(_closed, batch), Conflict)

    history = arriving if validator.good.all() else arriving[validator.good]
    if lacking := checked.incomplete[validator.good[checked.incomplete]].tolist():
        notes.append(
            f"Forecasts that lack one of their event's levels, kept and counted as skipped: "
            f"{len(lacking):,}. The first is at {batch.location(min(lacking), 'forecast')}."
        )
    counts = {
        LATE: is_timed and _late(validator, np.append(events.cutoff, NEVER)[rows]),
        BEFORE_TIMED: _before_timed(history, stored.history),
        "Stored events that took tags or settings that they lacked: {:,}.": len(filled),
        "Bad rows left out, beyond those listed: {:,}.": problems.count - len(problems.listed),
    }
    new_events = events.take(slice(old, None))
    notes += [note.format(count) for note, count in counts.items() if count]
    notes += unclosed_notes(new_events) if store else []

    touched = np.zeros(len(events), dtype=bool)
    if old:
        touched[
            np.concatenate(
                [filled, *(each.changed for each in applied), rows[batch.event[validator.good]]]
            )
        ] = True
    resolutions = Resolutions.join([each.resolutions for each in applied])
    receipt: ImportReceipt = {
        "entrants": len(entrants),
        "events": len(new_events),
        "forecasts": len(history),
        "resolutions": len(resolutions),
        "unchanged": unchanged + own.unchanged + (observed.unchanged if observed else 0),
        "skipped": problems.listed,
        "notes": notes,
    }
    if series and observed:
        receipt["series"], receipt["observations"] = len(series.new), len(observed.new)
    first_rule = stored.tournament.first_rule
    if first_rule is None and len(history):
        first_rule = _first_rule(validator, checked, events, rows)
    changed = events.take(np.flatnonzero(touched[:old]))
    return ImportPlan(
        entrants, new_events, changed, history, resolutions, observed, first_rule, receipt
    )


def _entrants(validator: Validator, stored: Stored, now: int) -> tuple[list[Entrant], Ints]:
    """Return the new entrants, and the key of each of the batch's. Only a good row creates one."""
    batch, known = validator.batch, dict(stored.entrants)
    active = np.full(len(batch.entrants), validator.good.all())
    if not active.all():
        active[batch.entrant[validator.good]] = True
    entrants: list[Entrant] = []
    for name, is_active in zip(batch.entrants, active.tolist(), strict=True):
        if is_active and name not in known:
            entrants.append(Entrant(stored.next_entrant + len(entrants), name, None, now))
            known[name] = entrants[-1]
    keys = [known[name].key if name in known else 0 for name in batch.entrants]
    return entrants, np.array(keys, dtype=np.int32)


def _closed(batch: Batch, row: int) -> Cause:
    id = batch.events[int(batch.event[row])]
    return needs_reason(
        f"the event {id!r} took live forecasts and has closed, so adding or changing one"
    )


def _late(validator: Validator, cutoff: Ints) -> int:
    batch = validator.batch
    return int((validator.good & (batch.made_at > cutoff[batch.event])).sum())


def _first_rule(validator: Validator, checked: Checked, events: Events, rows: Ints) -> str:
    """Name the rule that suits most of the good rows, whatever their order in the file."""
    good, votes = validator.good, np.zeros(len(events) + 1, dtype=np.int64)
    event = validator.batch.event if good.all() else validator.batch.event[good]
    votes[rows] = np.bincount(event, minlength=len(rows))
    # The forms in one file all suit one rule on an event.
    return default_rule(events, int(checked.forecasts.form[good.argmax()]), votes[:-1])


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
