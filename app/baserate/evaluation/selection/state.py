"""The tournament as it stood at one time, and the events that a scope picks."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baserate.model.events import Event, tag_filter
from baserate.model.history import History
from baserate.model.parameters import Scope
from baserate.model.snapshot import Snapshot
from baserate.model.times import to_micros
from baserate.scoring.arrays import Bools, Floats, Ints
from baserate.scoring.forecasts import Forecasts, Kind, Shape
from baserate.scoring.pairs import Pairs


@dataclass(frozen=True)
class State:
    """The snapshot's columns and history, less whatever was stored after `as_of`.

    `secret` holds the keys of events whose forecasts this caller may not see, and `hidden` those of
    them that were settled then.
    """

    snapshot: Snapshot
    columns: NDArray[Any]
    history: History
    secret: Collection[int] = ()
    hidden: Sequence[int] = ()

    @property
    def memo(self) -> dict[type, Any]:
        """The snapshot's cache, or an empty one under `as_of`, where its entries do not apply."""
        return self.snapshot.memo if self.columns is self.snapshot.columns else {}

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
    def kind(self) -> NDArray[np.str_]:
        return self.by_shape(lambda shape: shape.kind)

    @cached_property
    def cluster(self) -> Ints:
        """Each event's cluster, numbered by id alone. An unclustered event is its own cluster."""
        return np.unique(self.columns["cluster"], return_inverse=True)[1]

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
        used, shape = np.unique(self.columns["shape"], return_inverse=True)
        return [self.shapes[at] for at in used], shape

    def by_shape(self, read: Callable[[Shape], object]) -> NDArray[Any]:
        """Return `read` of each event's shape, calling it once for each distinct shape."""
        return np.array([read(shape) for shape in self.shapes]).take(self.columns["shape"])

    def kinds_of(self, events: Ints | Bools) -> set[Kind]:
        return {self.shapes[shape].kind for shape in np.unique(self.columns["shape"][events])}

    def marked(self, events: Ints | Sequence[int]) -> Bools:
        marks = np.zeros(len(self.columns), dtype=bool)
        marks[np.asarray(events, dtype=np.intp)] = True
        return marks

    def pairs(self, forecasts: Forecasts, event: Ints, *, log1p: bool) -> Pairs:
        return Pairs(forecasts, event, *self.used_shapes, self.outcome, log1p)


def state_of(snapshot: Snapshot, scope: Scope, secret: Collection[int]) -> State:
    """Wind the snapshot back to `as_of`. An event that has since become `secret` stays out."""
    if scope.as_of is None:
        return State(snapshot, snapshot.columns, snapshot.history, secret)
    then, columns, hidden = to_micros(scope.as_of), snapshot.columns.copy(), []
    for key in np.flatnonzero(columns["last_stored_at"] > then).tolist():
        earlier = [each for each in snapshot.resolutions.get(key, ()) if each.received_at <= then]
        visible = earlier and key not in secret
        action = earlier[-1].action if visible else None
        columns["resolved"][key], columns["annulled"][key] = action == "resolve", action == "annul"
        if visible:
            columns["outcome"][key] = earlier[-1].outcome or 0.0
            columns["resolved_at"][key] = earlier[-1].resolved_at
        elif earlier and earlier[-1].action != "reopen":
            hidden.append(key)
    stored = snapshot.history.received_at <= then
    history = snapshot.history if stored.all() else snapshot.history[stored]
    return State(snapshot, columns, history, secret, hidden)


def chosen_events(state: State, scope: Scope) -> Bools:
    """Mark the resolved and annulled events that pass the scope's tags and dates."""
    chosen: Bools = state.columns["resolved"] | state.columns["annulled"]
    if scope.from_ is not None:
        chosen &= state.cutoff >= to_micros(scope.from_)
    if scope.to is not None:
        chosen &= state.cutoff <= to_micros(scope.to)
    if scope.tag:
        passes = tag_filter(scope.tag)
        chosen[[key for key, event in state.snapshot.events.items() if not passes(event)]] = False
    return chosen


def tag_names(events: Iterable[Event]) -> str:
    return ", ".join(sorted({name for event in events for name in event.tags})) or "none"
