"""What an export would store, checked as strictly as any input and without touching storage."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from baserate.errors import Invalid, ProblemList
from baserate.intake.events import DECLARED, changed
from baserate.intake.forecasts import Targets, Validator, check
from baserate.intake.observations import Observed
from baserate.intake.resolutions import early_problem, outcome_number
from baserate.intake.restored_series import restored_links, restored_observations, restored_series
from baserate.model.default_rule import default_rule
from baserate.model.event_table import Events
from baserate.model.events import ACTIONS, EVENT_STATUSES, Event
from baserate.model.export import (
    ENTRANTS,
    EVENTS,
    FORECASTS,
    MANIFEST,
    RESOLUTIONS,
    SERIES,
    STANDINGS,
    Export,
    ExportedEntrant,
    ExportedEvent,
    ExportedResolution,
    ExportedSeries,
    ExportedStandings,
    ExportedTournament,
    location_in,
)
from baserate.model.history import History
from baserate.model.hub_options import HUB_RANKING
from baserate.model.hubs import of_hub
from baserate.model.parameters import Timing
from baserate.model.requests import EventChange, needs_reason, no_entrant, no_event
from baserate.model.resolutions import Resolution, Resolutions
from baserate.model.series import Catalogue
from baserate.model.times import to_micros
from baserate.model.tournament import Entrant
from baserate.scoring.arrays import opens_run, stable_order
from baserate.scoring.forecasts import Form

# How far the clock that stamped an export may be ahead of this one, in microseconds.
CLOCK_SLACK = 60_000_000
FUTURE = "must not be in the future"


@dataclass(frozen=True)
class RestorePlan:
    """Entrants, events and series have the keys 0, 1, 2 and so on."""

    tournament: ExportedTournament
    entrants: list[Entrant]
    events: Events
    history: History
    resolutions: Resolutions
    catalogue: Catalogue
    observed: Observed | None


def plan_restore(export: Export, now: int) -> RestorePlan:
    latest = now + CLOCK_SLACK
    _require_past(export.tournament.created_at, latest, f"{MANIFEST}/tournament/created_at")
    _check_entries(ENTRANTS, export.entrants, latest)
    _check_entries(EVENTS, export.events, latest)
    _check_entries(STANDINGS, export.standings, latest)
    entrants = [
        Entrant(key, entry.id, entry.name, to_micros(entry.created_at))
        for key, entry in enumerate(export.entrants)
    ]
    _check_entries(SERIES, export.series, latest)
    series = restored_series(export.series)
    events = {entry.id: _declared(key, entry) for key, entry in enumerate(export.events)}
    resolutions = [
        _replay(entry, events, latest, location_in(RESOLUTIONS, at))
        for at, entry in enumerate(export.resolutions)
    ]
    for entry in export.events:
        _check_final_state(events[entry.id], entry, export.tournament.timing)
    history = _history(export, {each.id: each.key for each in entrants}, events, latest)
    if bool(len(history)) != (export.tournament.first_rule is not None):
        cause = "must be given if there are forecasts, and be null if there are none"
        raise Invalid.at(f"{MANIFEST}/tournament/first_rule", cause)
    settings, declared = export.tournament, Events.of(list(events.values()))
    catalogue = Catalogue({each.key: each for each in series.values()})
    declared = restored_links(declared, export.events, series, catalogue)
    observed = restored_observations(export.observations, series, catalogue, latest)
    if export.version == 1:
        settings = _upgraded(settings, declared, history)
    return RestorePlan(
        settings, entrants, declared, history, Resolutions.of(resolutions), catalogue, observed
    )


def _upgraded(settings: ExportedTournament, events: Events, history: History) -> ExportedTournament:
    """Give version 1 the settings that migration 0003 gives a database of that time."""
    changes = {}
    if settings.ranking is None and of_hub(events).any():
        changes["ranking"] = HUB_RANKING
    if settings.first_rule == "crps":
        first = history.received_at.argmin()
        if history.forecasts.form[first] == Form.POINT:
            changes["first_rule"] = default_rule(events.take(history.event[[first]]), Form.POINT)
    return settings.model_copy(update=changes)


def _require_past(time: datetime, latest: int, location: str) -> int:
    if to_micros(time) > latest:
        raise Invalid.at(location, FUTURE)
    return to_micros(time)


def _check_entries(
    member: str,
    entries: Sequence[ExportedEntrant | ExportedEvent | ExportedStandings | ExportedSeries],
    latest: int,
) -> None:
    first: dict[str, int] = {}
    for at, entry in enumerate(entries):
        _require_past(entry.created_at, latest, f"{location_in(member, at)}/created_at")
        if first.setdefault(entry.id, at) != at:
            cause = f"{entry.id!r} is also on line {first[entry.id] + 1}"
            raise Invalid.at(f"{location_in(member, at)}/id", cause)


def _declared(key: int, entry: ExportedEvent) -> Event:
    definition = EventChange.model_construct(**{name: getattr(entry, name) for name in DECLARED})
    event = changed(Event(entry.id, entry.kind), definition, location_in(EVENTS, key))
    return replace(event, key=key, created_at=to_micros(entry.created_at))


def _replay(
    entry: ExportedResolution, events: Mapping[str, Event], latest: int, location: str
) -> Resolution:
    """Apply a resolution to its event. Timing is not checked, as it may have been changed later."""
    event = events.get(entry.event)
    if event is None:
        raise Invalid.at(f"{location}/event", no_event(entry.event))
    outcome = None
    if entry.action == "resolve":
        outcome = outcome_number(event, entry.outcome, f"{location}/outcome")
    elif entry.outcome is not None:
        raise Invalid.at(f"{location}/outcome", "only the action resolve has an outcome")
    if event.status == "unresolved" and entry.action == "reopen":
        raise Invalid.at(f"{location}/action", f"{event.id!r} is not resolved")
    if event.status != "unresolved" and not entry.reason:
        cause = replace(needs_reason("changing a resolution"), advice="")
        raise Invalid.at(f"{location}/reason", cause)
    received_at = _require_past(entry.received_at, latest, f"{location}/received_at")
    resolved_at = to_micros(entry.resolved_at)
    if resolved_at > received_at + CLOCK_SLACK:
        raise Invalid.at(f"{location}/resolved_at", "must not be after received_at")
    event.status, event.outcome, event.resolved_at = (
        EVENT_STATUSES[ACTIONS.index(entry.action)],
        outcome,
        resolved_at,
    )
    return Resolution(
        event.key, entry.action, outcome, resolved_at, received_at, entry.author, entry.reason
    )


def _check_final_state(event: Event, entry: ExportedEvent, timing: Timing) -> None:
    """Check that an event is in the state in which its resolutions leave it."""
    location = location_in(EVENTS, event.key)
    if event.status == "unresolved" and entry.resolved_at is None:
        event.resolved_at = None  # The organiser has moved a reopened event's cut-off.
    outcome = None
    if entry.outcome is not None:
        outcome = outcome_number(event, entry.outcome, f"{location}/outcome")
    resolved_at = None if entry.resolved_at is None else to_micros(entry.resolved_at)
    stated = {"status": entry.status, "outcome": outcome, "resolved_at": resolved_at}
    for name, value in stated.items():
        if value != getattr(event, name):
            raise Invalid.at(f"{location}/{name}", f"does not agree with {RESOLUTIONS}")
    if event.status == "resolved" and (
        cause := early_problem(event, event.resolved_at or 0, timing)
    ):
        raise Invalid.at(f"{location}/resolved_at", cause)


def _history(
    export: Export, entrants: Mapping[str, int], events: Mapping[str, Event], latest: int
) -> History:
    batch, received_at = export.batch, export.signed.received_at
    if not len(batch):
        return History.empty()
    validator = Validator(batch, ProblemList())
    unknown = [None if n in entrants else no_entrant(n) for n in batch.entrants]
    validator.reject_named("entrant", unknown)
    checked = check(
        validator, Targets.of([events.get(name) for name in batch.events]), most_numbers=None
    )
    if (future := received_at > latest).any():
        raise Invalid.at(f"{FORECASTS}, row {future.argmax() + 1}, column received_at", FUTURE)
    validator.reject(
        batch.made_at > received_at, "made_at", lambda _: "must not be after received_at"
    )
    history = History(
        np.array([entrants[name] for name in batch.entrants], dtype=np.int32).take(batch.entrant),
        np.array([events[name].key for name in batch.events], dtype=np.int64).take(batch.event),
        batch.made_at,
        received_at,
        checked.forecasts,
    )
    if (withdrawn := history.forecasts.form == Form.WITHDRAWAL.value).any():
        order = stable_order(history.event, history.entrant)
        first = order[opens_run(history.event[order], history.entrant[order])]
        nothing = "there is no forecast to withdraw"
        validator.reject(first[withdrawn[first]], "forecast", lambda _: nothing)
    return history
