"""A tournament under one `as_of` and one timing. Tables with any rule or filter share it."""

from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from baserate.evaluation.selection.state import State, state_of
from baserate.evaluation.selection.timing import Clock, Spans, counted_spans
from baserate.model.parameters import Scope, Timing
from baserate.model.snapshot import Snapshot
from baserate.scoring.arrays import Bools, Ints

T = TypeVar("T")


@dataclass(frozen=True)
class Whole:
    """The season of which another is a part, the part's events' `keys` in it, and shared work."""

    season: "Season"
    keys: Ints
    memo: dict[Hashable, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Season:
    state: State
    timing: Timing
    spans: Spans
    clock: Clock
    part_of: Whole | None = None

    @classmethod
    def of(cls, snapshot: Snapshot, scope: Scope, secret: Collection[int] = ()) -> "Season":
        state = state_of(snapshot, scope, secret)
        timing = scope.timing or snapshot.tournament.timing
        return cls(state, timing, *counted_spans(state, timing))

    @cached_property
    def forecast(self) -> Bools:
        """Mark the resolved events on which somebody's forecast counts."""
        columns = self.state.columns
        if len(self.spans.event) < len(self.state.snapshot.history):
            return self.state.marked(self.spans.event)
        forecast: Bools = columns["live"] | columns["imported"]  # Every stored forecast counts.
        return forecast

    def members(self, *, log1p: bool) -> Bools:
        """Mark the events that make up the classes. A negative outcome has no log1p."""
        if not log1p:
            return self.forecast
        negative: Bools = self.state.numeric & (self.state.outcome < 0)
        return self.forecast & ~negative

    def of_whole(self, name: Hashable, compute: Callable[["Season"], T]) -> T:
        """Compute on the whole season, once for all its parts. `name` says what is computed."""
        if self.part_of is None:
            return compute(self)
        if name not in self.part_of.memo:
            self.part_of.memo[name] = compute(self.part_of.season)
        found: T = self.part_of.memo[name]
        return found

    @property
    def keys(self) -> Ints | slice:
        """Where its events are in the whole season."""
        return slice(None) if self.part_of is None else self.part_of.keys
