"""A tournament at one revision, as columns: all that a board or a report is computed from."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baserate.model.documents import ForecastForm
from baserate.model.events import Event, Resolution
from baserate.model.history import History
from baserate.model.hubs import output_type, target_end
from baserate.model.times import NEVER, UNTIMED
from baserate.model.tournament import Entrant, Tournament
from baserate.scoring.arrays import Ints, taken
from baserate.scoring.forecasts import Forecasts, Form, Shape
from baserate.scoring.forms import standardise, tidy

EVENT_COLUMNS = np.dtype(
    [
        ("resolved", bool),
        ("annulled", bool),
        ("live", bool),  # It has a live forecast.
        ("imported", bool),  # It has an imported forecast.
        ("dateless", bool),  # Nothing but `resolved_at` could say when it took place.
        ("outcome", np.float64),
        ("resolved_at", np.int64),
        ("first_stored_at", np.int64),  # When its first resolution was stored.
        ("last_stored_at", np.int64),  # When its last resolution was stored.
        ("known_by", np.int64),  # When its outcome was known, if no `resolved_at` was given.
        ("created_at", np.int64),
        ("opens_at", np.int64),
        ("closes_at", np.int64),
        ("open_until", np.int64),
        ("secret_until", np.int64),
        ("weight", np.float64),
        ("scale", np.float64),
        ("shape", np.int64),
        ("outcomes", np.int64),  # Equal for events with the same possible outcomes.
        ("class", np.int64),
        # Hashes of its id and of its cluster's. They break ties whatever the order of arrival.
        ("shuffle", np.int64),
        ("cluster", np.int64),
    ],
    align=True,
)


@dataclass(frozen=True)
class Snapshot:
    """The events that have ever had a resolution, with their forecasts. It is never changed.

    `columns` and `base_rates` are indexed by event key; other keys hold zeros. `history` is
    standardised, and sorted by entrant, event and time.

    `memo` holds work that a board has done on some of these events, by its type. The next snapshot
    starts with it, unless one of these events has changed.
    """

    tournament: Tournament
    entrants: dict[int, Entrant] = field(default_factory=dict)
    events: dict[int, Event] = field(default_factory=dict)
    resolutions: dict[int, list[Resolution]] = field(default_factory=dict)
    columns: NDArray[Any] = field(default_factory=lambda: np.zeros(0, EVENT_COLUMNS))
    base_rates: Forecasts = field(default_factory=lambda: Forecasts.of([]))
    history: History = field(default_factory=History.empty)
    shapes: dict[Shape, int] = field(default_factory=lambda: {Shape("binary"): 0})
    classes: dict[Hashable, int] = field(default_factory=dict)
    memo: dict[type, Any] = field(default_factory=dict)

    @property
    def bytes(self) -> int:
        """Roughly how much memory it holds."""
        objects = 800 * len(self.events) + 300 * len(self.entrants)
        return objects + 50 * len(self.history) + self.history.forecasts.values.nbytes

    def entrant_key(self, entrant: str) -> int | None:
        return next((key for key, known in self.entrants.items() if known.id == entrant), None)

    def secret(self, now: int) -> Ints:
        """Return the keys of the events whose forecasts only organisers may see at this time."""
        keys, until = self._ever_secret
        return keys[until > now]

    @cached_property
    def _ever_secret(self) -> tuple[Ints, Ints]:
        until = self.columns["secret_until"]
        keys = np.flatnonzero(until > self.columns["last_stored_at"])
        return keys, until[keys]

    def updated(
        self,
        tournament: Tournament,
        entrants: Sequence[Entrant] | None,
        events: Sequence[Event],
        resolutions: Sequence[Resolution],
        history: History,
    ) -> "Snapshot":
        """Return a snapshot in which these events, with all that is stored on them, are replaced.

        `history` is as posted. `entrants` is everyone, or None if they have not changed.
        """
        roster = self.entrants if entrants is None else {each.key: each for each in entrants}
        if not events:
            return replace(self, tournament=tournament, entrants=roster)
        records: defaultdict[int, list[Resolution]] = defaultdict(list)
        for resolution in resolutions:
            records[resolution.event].append(resolution)
        shapes, classes = dict(self.shapes), dict(self.classes)
        keys = np.array([event.key for event in events])
        columns = np.zeros(max(len(self.columns), keys.max() + 1), EVENT_COLUMNS)
        columns[: len(self.columns)] = self.columns
        columns[keys] = [_row(event, records[event.key], shapes, classes) for event in events]
        history = history.by_entrant()
        live = history.live
        for name, rows in (("live", live), ("imported", ~live)):
            marks = np.zeros(len(columns), dtype=bool)
            marks[history.event if rows.all() else history.event[rows]] = True
            columns[name] |= marks

        kept, memo = self.history, dict(self.memo)
        if not self.events.keys().isdisjoint(keys.tolist()):
            kept, memo = kept[~np.isin(kept.event, keys, kind="table")], {}
            if len(kept.forecasts.values) > 2 * kept.forecasts.width.sum():
                kept = replace(kept, forecasts=kept.forecasts.compact())
        fresh = standardise(history.forecasts, list(shapes), taken(columns["shape"], history.event))
        history = replace(history, forecasts=fresh.compact())

        declaring = [event for event in events if event.base_rate]
        own = np.array([event.key for event in declaring], dtype=np.intp)
        declared = tidy(Forecasts.of(list(map(_declared, declaring))))
        declared = standardise(declared, list(shapes), columns["shape"][own])
        source = np.zeros(len(columns), dtype=np.intp)
        source[: len(self.columns)] = 1 + np.arange(len(self.columns))
        source[keys], source[own] = 0, 1 + len(self.columns) + np.arange(len(own))
        nothing = Forecasts.of([(Form.WITHDRAWAL, ())])
        return Snapshot(
            tournament,
            roster,
            self.events | {event.key: event for event in events},
            self.resolutions | records,
            columns,
            Forecasts.join([nothing, self.base_rates, declared])[source].compact(),
            kept.merged(history) if len(kept) else history,
            shapes,
            classes,
            memo,
        )


def _row(
    event: Event,
    record: Sequence[Resolution],
    shapes: dict[Shape, int],
    classes: dict[Hashable, int],
) -> tuple[Any, ...]:
    """Return an event's EVENT_COLUMNS, as if it had no forecasts."""
    known_by, shuffle = _known_by(event), _hash(event.id)
    outcomes = (event.kind, event.categories and event.labels)
    return (
        event.status == "resolved",
        event.status == "annulled",
        False,
        False,
        event.closes_at is None and known_by == NEVER and not output_type(event),
        event.outcome or 0.0,
        NEVER if event.resolved_at is None else event.resolved_at,
        record[0].received_at,
        record[-1].received_at,
        known_by,
        event.created_at,
        UNTIMED if event.opens_at is None else event.opens_at,
        NEVER if event.closes_at is None else event.closes_at,
        event.open_until,
        event.secret_until,
        event.weight or 1.0,
        event.scale or np.nan,
        shapes.setdefault(event.shape, len(shapes)),
        classes.setdefault(outcomes, len(classes)),
        classes.setdefault((outcomes, event.reference_class), len(classes)),
        shuffle,
        shuffle if event.cluster is None else cluster_hash(event.cluster),
    )


def _known_by(event: Event) -> int:
    """Estimate when an outcome was known: after its target date, or just after a past close."""
    closed = UNTIMED if event.closes_at is None else event.closes_at + 1
    if (end := target_end(event)) is not None:
        return max(end, closed)
    # A hub's target without a date, such as a season's peak, comes out long after its round.
    return closed if UNTIMED < closed <= event.created_at and not output_type(event) else NEVER


def cluster_hash(name: str) -> int:
    """Hash a cluster's name, so that it differs from the hash of an event with that id."""
    return ~_hash(name)


def _hash(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), signed=True)


def _declared(event: Event) -> tuple[Form, Sequence[float]]:

    positions = {label: position for position, label in enumerate(event.labels)}
    return ForecastForm.model_validate(event.base_rate).pack(positions)
