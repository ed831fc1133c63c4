"""The sparse matrix of entrants' scores on events, from which every ranking is computed."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from baserate.scoring.arrays import Bools, Floats, Ints, ratio, run_sums


@dataclass(frozen=True)
class Weights:
    """Each event's weight by key, or 0 if it is not on the board. All its cells share this."""

    by_event: Floats

    @cached_property
    def events(self) -> Ints:
        return np.flatnonzero(self.by_event != 0)

    @cached_property
    def are_ones(self) -> bool:
        return bool((self.by_event.take(self.events) == 1).all())


@dataclass(frozen=True)
class Cells:
    """Row i answered the events `event[bounds[i]:bounds[i + 1]]`, and got `score` on each.

    `weight` and `stand_in`, the score of a skip, are indexed by event key.
    """

    bounds: Ints
    event: Ints
    score: Floats
    weights: Weights
    stand_in: Floats

    @property
    def rows(self) -> int:
        return len(self.bounds) - 1

    @property
    def weight(self) -> Floats:
        return self.weights.by_event

    @property
    def events(self) -> Ints:
        return self.weights.events

    @cached_property
    def answered(self) -> Ints:
        return np.diff(self.bounds)

    @cached_property
    def row(self) -> Ints:
        """Each cell's row."""
        return np.repeat(np.arange(self.rows), self.answered)

    @cached_property
    def cell_weight(self) -> Floats | None:
        """Each cell's weight, or None if all are 1."""
        return None if self.weights.are_ones else self.weight.take(self.event)

    @cached_property
    def row_weight(self) -> Floats:
        if self.cell_weight is None:
            return self.answered.astype(np.float64)
        return self.sums(self.cell_weight)

    @cached_property
    def mean(self) -> Floats:
        return self.means(self.score)

    @cached_property
    def infinite(self) -> Ints:
        """How many of each row's scores are infinite."""
        if not np.isinf(self.mean).any():
            return np.zeros(self.rows, dtype=np.int64)
        return self.sums(np.isinf(self.score)).astype(np.int64)

    def sums(self, values: Floats | Bools) -> Floats:
        return run_sums(values, self.bounds)

    def weighted(self, values: Floats) -> Floats:
        return values if self.cell_weight is None else values * self.cell_weight

    def means(self, values: Floats) -> Floats:
        """Return each row's weighted mean of a value for each cell."""
        return ratio(self.sums(self.weighted(values)), self.row_weight)

    def event_totals(self) -> Floats:
        """Return the sum of each event's finite scores."""
        finite = (
            self.score
            if np.isfinite(self.mean).all()
            else np.where(np.isinf(self.score), 0, self.score)
        )
        totals = np.zeros(len(self.weight))
        if self.rows and (self.answered == len(self.events)).all():
            totals[self.events] = finite.reshape(self.rows, -1).sum(axis=0)
            return totals
        return totals + np.bincount(self.event, finite, len(self.weight))

    def less(self, by_event: Floats) -> Floats:
        """Return each score less a value for its event."""
        if self.rows and (self.answered == len(self.events)).all():  # A full table needs no lookup.
            gaps: Floats = self.score.reshape(self.rows, -1) - by_event[self.events]
            return gaps.ravel()
        gaps = by_event.take(self.event)
        return np.subtract(self.score, gaps, out=gaps)

    def where(self, keep: Bools) -> "Cells":
        if keep.all():
            return self
        kept = np.flatnonzero(keep)
        bounds = np.searchsorted(kept, self.bounds)
        return replace(self, bounds=bounds, event=self.event[kept], score=self.score[kept])

    def between(self, first: int, end: int) -> "Cells":
        """Return the rows `first:end`, without a copy."""
        own = slice(self.bounds[first], self.bounds[end])
        bounds = self.bounds[first : end + 1] - own.start
        return replace(self, bounds=bounds, event=self.event[own], score=self.score[own])

    def on(self, events: Bools) -> "Cells":
        """Return the cells of a board with only these events."""
        return replace(self.where(events.take(self.event)), weights=Weights(self.weight * events))


BoardColumns = dict[str, NDArray[Any]]
