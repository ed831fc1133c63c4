"""Checks forecasts against their events, whether they came as JSON or in a file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np

from baserate.errors import BaserateError, Cause, Invalid, Problem, ProblemList
from baserate.model.batch import Batch, Part
from baserate.model.documents import ForecastForm
from baserate.model.event_table import Events
from baserate.model.events import Definition, Event
from baserate.model.limits import LIMITS, past
from baserate.model.requests import no_event
from baserate.model.times import UNTIMED
from baserate.scoring.arrays import Bools, Ints, ranges, taken
from baserate.scoring.forecasts import Forecasts, Shape
from baserate.scoring.forms import HAS_CATEGORIES, incomplete, invalid_rows, tidy
from baserate.scoring.keys import ranked

T = TypeVar("T")

_NO_EVENT = {"definition": -1, "key": 0, "block": -1}


class Validator:
    """A batch, and which of its rows are still good."""

    def __init__(self, batch: Batch, problems: ProblemList) -> None:
        self.batch, self.problems = batch, problems
        self.good: Bools = np.ones(len(batch), dtype=bool)

    def reject(
        self,
        rows: Ints | Bools,
        part: Part,
        cause: Callable[[int], str | Cause],
        error: type[BaserateError] = Invalid,
    ) -> None:
        """Report these rows and mark them as bad, skipping any that are bad already."""
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        if len(rows):
            fresh = np.sort(rows[self.good[rows]]).tolist()
            location = self.batch.location
            self.problems.report(
                fresh,
                lambda row: Problem.at(location(row, part), cause(row), error.usual_code),
                error,
            )
            self.good[fresh] = False

    def reject_named(
        self, part: Part, causes: Sequence[str | Cause | None], error: type[BaserateError] = Invalid
    ) -> None:
        """Reject the rows of each entrant or event whose entry in `causes` is set."""
        if any(causes):
            index = self.batch.entrant if part == "entrant" else self.batch.event
            bad = np.array([bool(cause) for cause in causes])[index]
            self.reject(bad, part, lambda row: causes[index[row]] or "", error)


@dataclass(frozen=True)
class Checked:
    """A batch's forecasts in the shape in which they are stored, and those lacking a level."""

    forecasts: Forecasts
    shapes: list[Shape]
    shape: Ints
    incomplete: Ints


class Targets(NamedTuple):
    """The event that each id of a batch names. `definition` is −1 where there is no such event."""

    definitions: Sequence[Definition]
    definition: Ints
    key: Ints
    block: Ints

    @classmethod
    def of(cls, events: Sequence[Event | None]) -> "Targets":
        codes: dict[Definition, int] = {}
        rows = [
            (
                codes.setdefault(each.definition, len(codes)),
                each.key,
                -1 if each.block is None else each.block,
            )
            if each
            else (-1, 0, -1)
            for each in events
        ]
        return cls(list(codes), *np.array(rows, dtype=np.int64).reshape(-1, 3).T)

    @classmethod
    def at(cls, events: Events, rows: Ints) -> "Targets":
        """Take these rows of some events. The row −1 stands for none."""
        definition, key, block = (
            np.append(events[n], blank)[rows] for n, blank in _NO_EVENT.items()
        )
        return cls(events.definitions, definition, key, block)


def batch_of(
    forms: Sequence[ForecastForm],
    locations: Sequence[str],
    entrants: Sequence[str],
    events: Sequence[str],
) -> Batch:
    """Make a batch of JSON forecasts, given each one's pointer, entrant and event."""
    labels: dict[str, int] = {}
    forecasts = Forecasts.of([form.pack(labels) for form in forms])
    entrant_ids, entrant = _numbered(entrants)
    event_ids, event = _numbered(events)

    def location(row: int, part: Part) -> str:
        return f"{locations[row]}/{forms[row].form_name if part == 'forecast' else part}"

    untimed = np.full(len(forms), UNTIMED)
    return Batch(entrant_ids, event_ids, entrant, event, untimed, forecasts, location, list(labels))


def check(validator: Validator, targets: Targets, *, most_numbers: int | None) -> Checked:
    """Reject what is invalid."""
    batch = validator.batch
    if (unknown := targets.definition < 0).any():
        validator.reject(
            unknown[batch.event], "event", lambda row: no_event(batch.events[int(batch.event[row])])
        )
    used, codes = (
        ranked(targets.definition)
        if len(unknown) > 1
        else (targets.definition, np.zeros(len(unknown), int))
    )
    shapes, which = _numbered(
        [Shape("binary") if at < 0 else targets.definitions[at].shape for at in used.tolist()]
    )
    codes = which[codes]
    shape = taken(codes, batch.event)
    if most_numbers is not None:
        expanded = np.array([each.size + len(each.levels) for each in shapes], dtype=np.int64)
        if np.maximum(batch.forecasts.width, expanded[shape]).sum() > most_numbers:
            limit = "numbers" if most_numbers == LIMITS.numbers else "anonymous_numbers"
            raise Invalid.at("", past(limit, "numbers, as forecasts × levels or categories"))

    forecasts = tidy(_with_positions(validator, targets) if batch.labels else batch.forecasts)
    for rows, cause in invalid_rows(forecasts, shapes, shape):
        validator.reject(rows, "forecast", cause)
    lacking = np.zeros(0, dtype=np.intp)
    if any(each.kind == "numeric" for each in shapes):
        if validator.good.all():
            lacking = np.concatenate([lacking, *incomplete(forecasts, shapes, shape)])
        else:
            good = np.flatnonzero(validator.good)
            lacking = good[
                np.concatenate([lacking, *incomplete(forecasts[good], shapes, shape[good])])
            ]
    return Checked(forecasts, shapes, shape, lacking)


def check_complete(validator: Validator, targets: Targets, most_numbers: int | None) -> Checked:
    """Check as `check` does, and also reject quantiles that lack one of their event's levels."""
    checked = check(validator, targets, most_numbers=most_numbers)

    def cause(row: int) -> Cause:
        levels = checked.shapes[checked.shape[row]].levels
        text = f"the forecast needs a quantile at each of the levels {', '.join(map(str, levels))}"
        none = (
            "quantiles and intervals need an event or a series with levels, and this one has none"
        )
        return Cause("bad_forecast", text if levels else none)

    validator.reject(checked.incomplete, "forecast", cause)
    return checked


def _with_positions(validator: Validator, targets: Targets) -> Forecasts:
    """Turn the batch's own numbering of categories into positions in each event's labels."""
    batch, forecasts = validator.batch, validator.batch.forecasts
    lists, list_of = _numbered([*(each.labels for each in targets.definitions), ()])
    list_of = list_of[targets.definition]
    categorical = np.array(list(map(bool, lists)))[list_of][batch.event]
    named = HAS_CATEGORIES.take(forecasts.form)
    rows = np.flatnonzero(named & categorical)
    counts = forecasts.width[rows] // 2
    at, owner = ranges(forecasts.start[rows], counts), np.repeat(rows, counts)
    label = forecasts.values[at].astype(np.int64)

    asked, inverse = np.unique(
        list_of[batch.event[owner]] * len(batch.labels) + label, return_inverse=True
    )
    positions = [{name: position for position, name in enumerate(names)} for names in lists]
    pairs = (divmod(pair, len(batch.labels)) for pair in asked.tolist())
    looked_up = [positions[which].get(batch.labels[code], -1) for which, code in pairs]
    found = np.array(looked_up, dtype=np.int64)[inverse]
    unknown = dict(zip(owner[found < 0].tolist(), label[found < 0].tolist(), strict=True))

    def cause(row: int) -> Cause:
        known = ", ".join(lists[list_of[batch.event[row]]][:20])
        text = f"unknown category {batch.labels[unknown[row]]!r}; the event has {known}"
        return Cause("bad_forecast", text)

    validator.reject(np.array(list(unknown), dtype=np.intp), "forecast", cause)
    values = forecasts.values.copy()
    values[at] = found
    return replace(forecasts, values=values)


def _numbered(values: Sequence[T]) -> tuple[list[T], Ints]:
    """Return the distinct values, and each value's position among them."""
    codes: dict[T, int] = {}
    numbers = np.array([codes.setdefault(value, len(codes)) for value in values], dtype=np.intp)
    return list(codes), numbers
