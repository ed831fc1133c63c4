"""Validates an event's definition, and converts an event to its reply."""

from dataclasses import replace
from typing import Any

import numpy as np

from baserate.errors import Invalid, ProblemList
from baserate.intake.forecasts import Targets, Validator, batch_of, check_complete
from baserate.model.documents import ForecastForm
from baserate.model.event_table import Events
from baserate.model.events import UNRESOLVED, Event
from baserate.model.limits import LIMITS
from baserate.model.parameters import Timing
from baserate.model.replies import EventReply
from baserate.model.requests import EventChange
from baserate.model.series import Catalogue
from baserate.model.tags import with_series_tags
from baserate.model.times import optional_datetime, to_datetime, to_micros
from baserate.scoring.arrays import Bools
from baserate.scoring.validity import LARGEST

DECLARED = tuple(EventChange.model_fields)


def changed(event: Event, change: EventChange, location: str) -> Event:
    """Return the event with the fields that the body gives, or refuse the result."""
    values: dict[str, Any] = {}
    for name in change.model_fields_set - {"id"}:
        value = getattr(change, name)
        if name in ("categories", "levels"):
            value = tuple(value or ())
        elif name == "tags":
            value = value or {}
        elif value is not None and name in ("opens_at", "closes_at"):
            value = to_micros(value)
        elif value is not None and name == "base_rate":
            value = value.model_dump(exclude_none=True)
        values[name] = value
    event = replace(event, **values)
    if cause := definition_problem(event):
        raise Invalid.at(f"{location}/{cause[0]}", cause[1])
    if event.base_rate is not None:
        form = ForecastForm.model_validate(event.base_rate)
        batch = batch_of([form], [f"{location}/base_rate"], [""], [event.id])
        check_complete(Validator(batch, ProblemList()), Targets.of([event]), LIMITS.numbers)
    return event


def definition_problem(event: Event) -> tuple[str, str] | None:
    """Return the field that is wrong and the cause, if one is."""
    if event.kind == "categorical" and len(event.categories) < 2:
        return "categories", "a categorical event needs two categories or more"
    for name, kind in (
        ("categories", "categorical"),
        ("ordered", "categorical"),
        ("levels", "numeric"),
        ("scale", "numeric"),
    ):
        if event.kind != kind and getattr(event, name):
            return name, f"only a {kind} event takes {name}"
    for name, size in (("weight", event.weight), ("scale", event.scale)):
        if size is not None and size < 1 / LARGEST:
            return name, f"{name} must be at least 1e-100"
    opens, closes = event.opens_at, event.closes_at
    if opens is not None and closes is not None and closes <= opens:
        return "closes_at", "closes_at must be after opens_at"
    return None


def doubtful(events: Events) -> Bools:
    """Mark the events that may have a `definition_problem`, which spares looking at each."""
    plain = np.array(
        [
            not definition_problem(Event("", each.kind, None, *each[1:]))
            for each in events.definitions
        ],
        bool,
    )
    odd: Bools = ~plain[events["definition"]] | (events["closes_at"] <= events["opens_at"])
    odd |= events.has("scale") & ~events.of_kind("numeric")
    marks: Bools = odd | (np.fmin(events["weight"], events["scale"]) < 1 / LARGEST)
    return marks


def close_problem(event: Event, timing: Timing) -> str | None:
    if event.closes_at is None and timing == "time_averaged":
        return "under time_averaged an event needs a closes_at, by which its scores are divided"
    return None


def unclosed_notes(events: Events) -> list[str]:
    """Warn that new events without a `closes_at` take forecasts for only a day."""
    count = int(
        (~events.has("closes_at") & ~events.has("series") & (events["status"] == UNRESOLVED)).sum()
    )
    note = (
        f"Events with no closes_at, which entrants' tokens can forecast only for a day after they "
        f"open: {count:,}. Give a closes_at to allow longer."
    )
    return [note] if count else []


def differences(one: Event, other: Event) -> list[str]:
    """Name the declared fields in which two events differ."""
    one, other = (replace(event, weight=event.weight or 1.0) for event in (one, other))
    return [name for name in DECLARED if getattr(one, name) != getattr(other, name)]


def event_replies(events: Events, catalogue: Catalogue) -> list[EventReply]:
    """`catalogue` holds the series that these events belong to."""
    tagged = with_series_tags(events, catalogue)
    return [event_reply(event, catalogue) for event in tagged.objects()]


def event_reply(event: Event, catalogue: Catalogue) -> EventReply:
    """Describe an event, with only the tags that are its own."""
    series = None if event.series is None else catalogue[event.series]
    return {
        "id": event.id,
        "kind": event.kind,
        "title": event.title,
        "categories": list(event.categories) or None,
        "ordered": event.ordered,
        "levels": list(event.levels) or None,
        "opens_at": optional_datetime(event.opens_at),
        "closes_at": optional_datetime(event.closes_at),
        "weight": event.weight or 1.0,
        "scale": event.scale,
        "tags": event.tags,
        "reference_class": event.reference_class,
        "cluster": event.cluster,
        "base_rate": event.base_rate,
        "created_at": to_datetime(event.created_at),
        "status": event.status,
        "outcome": event.show(event.outcome),
        "resolved_at": optional_datetime(event.resolved_at),
        "cutoff": optional_datetime(event.cutoff),
        "open_until": to_datetime(event.open_until),
        "series": series.id if series else None,
        "time": series.grid.show(event.time or 0) if series else None,
        "origin": series.grid.show(event.origin or 0) if series else None,
    }
