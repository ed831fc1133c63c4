"""A tournament under one `as_of` and one timing. Tables with any rule or filter share it."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from baserate.evaluation.selection.state import State, state_of
from baserate.evaluation.selection.timing import Clock, Spans, counted_spans
from baserate.model.parameters import Scope, Timing
from baserate.model.snapshot import Snapshot
from baserate.scoring.arrays import Bools


@dataclass(frozen=True)
class Season:
    state: State
    timing: Timing
    spans: Spans
    clock: Clock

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
