"""The tournament as it stood at one time, and the events that a scope picks."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from baserate.errors import Invalid
from baserate.model.event_columns import EventColumns
from baserate.model.events import ANNULLED, RESOLVED, UNRESOLVED
from baserate.model.history import History
from baserate.model.parameters import Scope
from baserate.model.series import Observations
from baserate.model.snapshot import Snapshot
from baserate.model.tags import has_tags, tag_names
from baserate.model.times import to_micros
from baserate.scoring.arrays import Bools, Floats, Ints, groups
from baserate.scoring.forecasts import Forecasts, Kind, Shape
from baserate.scoring.keys import distinct_values, ranked
from baserate.scoring.pairs import Pairs


@dataclass(frozen=True)
class State:
    """The snapshot's columns, history and observations, less whatever was stored after `as_of`.

    `secret` holds the keys of events whose forecasts this caller may not see, and `hidden` those of
    them that were settled then.
    """

    snapshot: Snapshot
    columns: EventColumns
    history: History
    observations: Observations
    secret: Collection[int] = ()
    hidden: Sequence[int] = ()

    @property
    def memo(self) -> dict[type, Any]:
        """The snapshot's cache, or an empty one under `as_of`, where its entries do not apply."""
        return self.snapshot.memo if self.columns is self.snapshot.columns else {}

    @property
    def size(self) -> int:
        return self.snapshot.size

    @cached_property
    def shapes(self) -> list[Shape]:
        return list(self.snapshot.shapes)

    @cached_property
    def outcome(self) -> Floats:
        return np.ascontiguousarray(self.columns["outcome"])

    @cached_property
    def cutoff(self) -> Ints:
        cutoff: Ints = np.minimum(self.columns["closes_at"], self.columns["resolved_at"])
        return cutoff

    @cached_property
    def numeric(self) -> Bools:
        return self.of_kind("numeric")

    @cached_property
    def observed(self) -> Bools:
        """Mark the events whose outcomes are the values of series."""
        observed: Bools = self.numeric & self.columns["of_series"]
        return observed

    @cached_property
    def cluster(self) -> Ints:
        """Each event's cluster, numbered by id alone. An unclustered event is its own cluster."""
        return ranked(self.columns["cluster"])[1]

    @cached_property
    def stored_at(self) -> Ints:
        """When the service first held each outcome."""
        stored: Ints = np.maximum(self.columns["first_stored_at"], self.columns["resolved_at"])
        return stored

    @cached_property
    def undated(self) -> Bools:
        """Mark the outcomes that came without a `resolved_at`."""
        undated: Bools = self.columns["resolved_at"] == self.stored_at
        return undated

    @cached_property
    def known_at(self) -> Ints:
        """When each outcome counts as known to the world."""
        resolved_at, known_by = self.columns["resolved_at"], self.columns["known_by"]
        return np.where(self.undated, np.minimum(resolved_at, known_by), resolved_at)

    @cached_property
    def untimed(self) -> Bools:
        """Mark the events from a file that said nothing of when they took place."""
        untimed: Bools = self.undated & self.columns["dateless"] & ~self.columns["live"]
        return untimed

    @cached_property
    def used_shapes(self) -> tuple[list[Shape], Ints]:
        used, shape = ranked(self.columns["shape"])
        return [self.shapes[at] for at in used], shape

    def by_shape(self, read: Callable[[Shape], object]) -> NDArray[Any]:
        """Return `read` of each event's shape, calling it once for each distinct shape."""
        shapes, shape = self.used_shapes
        values = np.array(list(map(read, shapes or self.shapes)))
        return np.full(self.size, values[0]) if len(values) == 1 else values.take(shape)

    def of_kind(self, kind: Kind) -> Bools:
        return self.by_shape(lambda shape: shape.kind == kind)

    def shapes_of(self, events: Ints | Bools) -> list[Shape]:
        return [self.shapes[at] for at in distinct_values(self.columns["shape"][events])]

    def kinds_of(self, events: Ints | Bools) -> set[Kind]:
        return {shape.kind for shape in self.shapes_of(events)}

    def ids(self, events: Ints) -> pl.Series:
        return self.snapshot.events.ids.gather(self.columns["row"][events])

    def tag_names(self, events: Bools) -> str:
        described = self.snapshot.described(np.flatnonzero(events))
        return ", ".join(tag_names(described, self.snapshot.catalogue)) or "none"

    def marked(self, events: Ints | Sequence[int]) -> Bools:
        marks = np.zeros(self.size, dtype=bool)
        marks[np.asarray(events, dtype=np.intp)] = True
        return marks

    def pairs(self, forecasts: Forecasts, event: Ints, *, log1p: bool) -> Pairs:
        return Pairs(forecasts, event, *self.used_shapes, self.outcome, log1p)


def state_of(snapshot: Snapshot, scope: Scope, secret: Collection[int]) -> State:
    """Wind the snapshot back to `as_of`. An event that has since become `secret` stays out."""
    history, log = snapshot.history, snapshot.observations
    if scope.as_of is None:
        return State(snapshot, snapshot.columns, history, log, secret)
    then, record, columns = to_micros(scope.as_of), snapshot.resolutions, dict(snapshot.columns)
    earlier, last = np.flatnonzero(record.signed.received_at <= then), np.full(snapshot.size, -1)
    np.maximum.at(last, record.event[earlier], earlier)
    keys = np.flatnonzero(columns["last_stored_at"] > then)
    keys = keys[snapshot.events["key"][columns["row"][keys]] == keys]
    last, is_secret = last[keys], np.isin(keys, list(secret))
    action = np.where(last >= 0, record.action[last], UNRESOLVED)
    visible = (last >= 0) & ~is_secret
    columns |= {
        name: columns[name].copy() for name in ("resolved", "annulled", "outcome", "resolved_at")
    }
    columns["resolved"][keys] = visible & (action == RESOLVED)
    columns["annulled"][keys] = visible & (action == ANNULLED)
    columns["outcome"][keys[visible]] = np.nan_to_num(record.outcome[last[visible]])
    columns["resolved_at"][keys[visible]] = record.resolved_at[last[visible]]
    history = history if (stored := history.received_at <= then).all() else history[stored]
    hidden = keys[is_secret & (action != UNRESOLVED)].tolist()
    return State(snapshot, columns, history, log[log.received_at <= then], secret, hidden)


def chosen_events(state: State, scope: Scope) -> Bools:
    """Mark the resolved and annulled events that pass the scope's dates, window and tags."""
    chosen: Bools = state.columns["resolved"] | state.columns["annulled"]
    if scope.from_ is not None:
        chosen &= state.cutoff >= to_micros(scope.from_)
    if scope.to is not None:
        chosen &= state.cutoff <= to_micros(scope.to)
    if scope.window is not None:
        chosen = _latest_origins(state, chosen, scope.window)
    if scope.tag and chosen.any():
        snapshot = state.snapshot
        chosen &= has_tags(snapshot.events, snapshot.catalogue, scope.tag)[state.columns["row"]]
    return chosen


def _latest_origins(state: State, chosen: Bools, count: int) -> Bools:
    """Keep the events of the latest origins. Series with another step have their own."""
    catalogue, columns = state.snapshot.catalogue, state.columns
    if not len(catalogue):
        raise Invalid.at("window", "counts the origins of series, and the tournament has none")
    keys, steps = np.flatnonzero(chosen & columns["of_series"]), dict[object, int]()
    step = catalogue.column(lambda series: steps.setdefault(series.step, len(steps)))
    kept = np.zeros(state.size, dtype=bool)
    for rows in groups(step[columns["series"][keys]]):
        origin = columns["origin"][keys[rows]]
        kept[keys[rows]] = origin >= ranked(origin)[0][-count:][0]
    return kept
