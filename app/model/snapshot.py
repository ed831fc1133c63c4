"""A tournament at one revision, as columns: all that a board or a report is computed from."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from app.model.documents import ForecastForm
from app.model.events import Event, Resolution
from app.model.history import History
from app.model.times import NEVER, UNTIMED
from app.model.tournament import Entrant, Tournament
from app.scoring.forms import Forecasts, Form, Shape
from app.scoring.standard import standardise
from app.scoring.validity import tidy

H = TypeVar("H", bound=Hashable)

EVENT_COLUMNS = np.dtype(
    [
        ("resolved", bool),
        ("annulled", bool),
        ("outcome", np.float64),
        ("resolved_at", np.int64),
        ("ruled_at", np.int64),  # When its last resolution was stored.
        ("created_at", np.int64),
        ("opens_at", np.int64),
        ("closes_at", np.int64),
        ("weight", np.float64),
        ("scale", np.float64),
        ("shape", np.int64),
        ("class", np.int64),
        ("cluster", np.int64),  # −1 for an event in no cluster.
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
    clusters: dict[str, int] = field(default_factory=dict)
    memo: dict[type, Any] = field(default_factory=dict)

    @property
    def bytes(self) -> int:
        """Roughly how much memory it holds."""
        objects = 800 * len(self.events) + 300 * len(self.entrants)
        return objects + 50 * len(self.history) + self.history.forecasts.values.nbytes

    def entrant_key(self, entrant: str) -> int | None:
        return next((key for key, known in self.entrants.items() if known.id == entrant), None)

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
        shapes, classes, clusters = dict(self.shapes), dict(self.classes), dict(self.clusters)
        keys = np.array([event.key for event in events])
        columns = np.zeros(max(len(self.columns), keys.max() + 1), EVENT_COLUMNS)
        columns[: len(self.columns)] = self.columns
        columns[keys] = [
            (
                event.status == "resolved",
                event.status == "annulled",
                event.outcome or 0.0,
                NEVER if event.resolved_at is None else event.resolved_at,
                records[event.key][-1].received_at,
                event.created_at,
                UNTIMED if event.opens_at is None else event.opens_at,
                NEVER if event.closes_at is None else event.closes_at,
                event.weight or 1.0,
                event.scale or np.nan,
                _code(shapes, event.shape),
                _code(classes, (event.kind, event.labels, event.reference_class)),
                -1 if event.cluster is None else _code(clusters, event.cluster),
            )
            for event in events
        ]

        kept, memo = self.history, dict(self.memo)
        if not self.events.keys().isdisjoint(keys.tolist()):
            kept, memo = kept[~np.isin(kept.event, keys, kind="table")], {}
            if len(kept.forecasts.values) > 2 * kept.forecasts.width.sum():
                kept = replace(kept, forecasts=kept.forecasts.compact())
        history = history.by_entrant()
        fresh = standardise(history.forecasts, list(shapes), columns["shape"][history.event])
        history = replace(history, forecasts=fresh.compact())

        declared = Forecasts.of([_declared(event) for event in events])
        declared = standardise(tidy(declared), list(shapes), columns["shape"][keys])
        source = np.zeros(len(columns), dtype=np.intp)
        source[: len(self.columns)] = 1 + np.arange(len(self.columns))
        source[keys] = 1 + len(self.columns) + np.arange(len(keys))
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
            clusters,
            memo,
        )


def _code(codes: dict[H, int], value: H) -> int:
    return codes.setdefault(value, len(codes))


def _declared(event: Event) -> tuple[Form, Sequence[float]]:
    if event.base_rate is None:
        return Form.WITHDRAWAL, ()
    positions = {label: position for position, label in enumerate(event.labels)}
    return ForecastForm.model_validate(event.base_rate).pack(positions)
