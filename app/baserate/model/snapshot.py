"""A tournament at one revision, as columns: all that a board or a report is computed from."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from baserate.model.documents import ForecastForm
from baserate.model.event_columns import EVENT_COLUMNS, EventColumns, event_columns
from baserate.model.event_table import Events
from baserate.model.events import Event
from baserate.model.fields import BUILT_IN, NAIVE
from baserate.model.history import History
from baserate.model.resolutions import Resolutions
from baserate.model.series import Catalogue, Observations, Series
from baserate.model.tournament import Entrant, Tournament
from baserate.scoring import parallel
from baserate.scoring.arrays import Ints, constant, stable_order, taken
from baserate.scoring.forecasts import Forecasts, Form, Shape
from baserate.scoring.forms import standardise, tidy


def _no_columns() -> EventColumns:
    return {name: np.zeros(0, kind) for name, kind in EVENT_COLUMNS.items()}


@dataclass(frozen=True)
class Snapshot:
    """The events that have ever had a resolution, with their forecasts. It is never changed.

    `columns` and `base_rates` are indexed by event key; other keys hold zeros. `history` is
    standardised, and sorted by entrant, event and time. `observations` holds every version of
    every value, by series and then in order of arrival.

    `memo` holds work that a board has done on some of these events, by its type. The next snapshot
    starts with it, unless one of these events has changed.
    """

    tournament: Tournament
    entrants: dict[int, Entrant] = field(default_factory=dict)
    events: Events = field(default_factory=Events)
    resolutions: Resolutions = field(default_factory=lambda: Resolutions.of([]))
    columns: EventColumns = field(default_factory=_no_columns)
    base_rates: Forecasts = field(default_factory=lambda: Forecasts.of([]))
    history: History = field(default_factory=History.empty)
    shapes: dict[Shape, int] = field(default_factory=lambda: {Shape("binary"): 0})
    classes: dict[Hashable, int] = field(default_factory=dict)
    catalogue: Catalogue = field(default_factory=Catalogue)
    observations: Observations = field(default_factory=Observations.join)
    memo: dict[type, Any] = field(default_factory=dict)

    @property
    def size(self) -> int:
        """One more than the highest key of its events."""
        return len(self.columns["row"])

    @property
    def bytes(self) -> int:
        """Roughly how much memory it holds."""
        texts = sum(int(column.estimated_size()) for column in self.events.texts.values())
        events = texts + 200 * (self.size + len(self.events)) + 32 * len(self.observations)
        objects = 300 * (len(self.entrants) + 2 * len(self.catalogue))
        return events + objects + 50 * len(self.history) + self.history.forecasts.values.nbytes

    @cached_property
    def naive(self) -> str | None:
        """The id of the naive benchmark, if there are series. A stored entrant keeps its own."""
        name, stored = NAIVE, {each.id for each in self.entrants.values()}
        while name in stored:
            name += " (built in)"
        return name if len(self.catalogue) else None

    def is_built_in(self, entrant: str) -> bool:
        return entrant in BUILT_IN or entrant == self.naive

    def entrant_key(self, entrant: str) -> int | None:
        return next((key for key, known in self.entrants.items() if known.id == entrant), None)

    def described(self, keys: Ints) -> Events:
        """Return the events with these keys."""
        return self.events.take(self.columns["row"][keys])

    def secret(self, now: int) -> Ints:
        """Return the keys of the events whose forecasts only organisers may see at this time."""
        keys, until = self._ever_secret
        return keys[until > now]

    @cached_property
    def _ever_secret(self) -> tuple[Ints, Ints]:
        until = self.columns["secret_until"]
        keys = np.flatnonzero(until > self.columns["last_stored_at"])
        return keys, until[keys]

    def with_series(self, series: Sequence[Series], observations: Observations) -> "Snapshot":
        """Return a snapshot in which these series are replaced, and these observations added."""
        catalogue, log = self.catalogue, self.observations
        if series:
            catalogue = Catalogue({**catalogue.by_key, **{each.key: each for each in series}})
        if len(observations):
            log = Observations.join([log, observations])
            if (log.series[1:] < log.series[:-1]).any():
                log = log[stable_order(log.series)]
        return replace(self, catalogue=catalogue, observations=log)

    def updated(
        self,
        tournament: Tournament,
        entrants: Sequence[Entrant] | None,
        events: Events,
        resolutions: Resolutions,
        history: History,
    ) -> "Snapshot":
        """Return a snapshot in which these events, with all that is stored on them, are replaced.

        `history` is as posted. `entrants` is everyone, or None if they have not changed.
        """
        roster = self.entrants if entrants is None else {each.key: each for each in entrants}
        snapshot = replace(self, tournament=tournament, entrants=roster)
        if not len(events):
            return snapshot
        keys, shapes, classes = events["key"], dict(self.shapes), dict(self.classes)
        old = snapshot._without(keys)
        own, history = parallel.together(
            lambda: event_columns(events, resolutions, self.catalogue, shapes, classes),
            history.by_entrant,
            size=len(history),
        )
        table = Events.join([old.events, events])
        columns = old._extended(keys, own | _forecast_columns(events, history))
        columns["row"] = np.zeros(len(columns["live"]), dtype=np.intp)
        columns["row"][table["key"]] = np.arange(len(table))
        fresh = standardise(history.forecasts, list(shapes), taken(columns["shape"], history.event))
        history = replace(history, forecasts=fresh.compact())
        return replace(
            old,
            events=table,
            resolutions=Resolutions.join([old.resolutions, resolutions]),
            columns=columns,
            base_rates=self._base_rates(events, list(shapes), columns["shape"]),
            history=old.history.merged(history),
            shapes=shapes,
            classes=classes,
        )

    def _without(self, keys: Ints) -> "Snapshot":
        """Drop what it holds of these events, but for their columns."""
        stale = np.isin(self.events["key"], keys, kind="table")
        if not stale.any():
            return replace(self, memo=dict(self.memo))
        kept = self.history[~np.isin(self.history.event, keys, kind="table")]
        if len(kept.forecasts.values) > 2 * kept.forecasts.width.sum():
            kept = replace(kept, forecasts=kept.forecasts.compact())
        record = self.resolutions[~np.isin(self.resolutions.event, keys, kind="table")]
        events = self.events.take(~stale)
        return replace(self, events=events, resolutions=record, history=kept, memo={})

    def _extended(self, keys: Ints, own: EventColumns) -> EventColumns:
        """Return its columns, with `own` written at these keys."""
        size = max(self.size, int(keys.max()) + 1)
        if len(keys) == size and (keys[1:] > keys[:-1]).all():
            return own
        columns: EventColumns = {name: np.zeros(size, EVENT_COLUMNS[name]) for name in own}
        for name, column in columns.items():
            column[: self.size], column[keys] = self.columns[name], own[name]
        return columns

    def _base_rates(self, events: Events, shapes: list[Shape], shape: Ints) -> Forecasts:
        declaring, nothing = (
            events.take(events.has("base_rate")),
            Forecasts.of([(Form.WITHDRAWAL, ())]),
        )
        if not len(declaring) and not len(self.base_rates.values):
            form, start, width = (constant(0, len(shape), kind) for kind in ("u1", "i8", "i4"))
            return Forecasts(form, start, width, nothing.values)
        own = declaring["key"]
        declared = tidy(Forecasts.of(list(map(_declared, declaring.objects()))))
        declared = standardise(declared, shapes, shape[own])
        source = np.zeros(len(shape), dtype=np.intp)
        source[: self.size] = 1 + np.arange(self.size)
        source[events["key"]], source[own] = 0, 1 + self.size + np.arange(len(own))
        return Forecasts.join([nothing, self.base_rates, declared])[source].compact()


def _forecast_columns(events: Events, history: History) -> EventColumns:
    live, columns = history.live, {}
    for name, rows in (("live", live), ("imported", ~live)):
        marks = np.zeros(events["key"].max() + 1, dtype=bool)
        marks[history.event if rows.all() else history.event[rows]] = True
        columns[name] = marks[events["key"]]
    return columns


def _declared(event: Event) -> tuple[Form, Sequence[float]]:
    positions = {label: position for position, label in enumerate(event.labels)}
    return ForecastForm.model_validate(event.base_rate).pack(positions)
