"""Which forecasts count, and for how long."""

from dataclasses import dataclass

import numpy as np

from baserate.evaluation.selection.state import State
from baserate.model.parameters import Timing
from baserate.model.times import NEVER, UNTIMED
from baserate.scoring import parallel
from baserate.scoring.arrays import Bools, Floats, Ints, Rows, bounds_of, closes_run, opens_run
from baserate.scoring.forecasts import Forecasts


@dataclass(frozen=True)
class Clock:
    """For each event: scores are summed from `opens` to `ends`, and divided by `scheduled`.

    An event that is not `averaged` runs from 0 to 1, and only its last forecasts count.
    """

    averaged: Bools
    opens: Ints
    ends: Ints
    scheduled: Ints

    @property
    def elapsed(self) -> Floats:
        """The share of its scheduled time for which each event was open."""
        return (self.ends - self.opens) / self.scheduled


@dataclass(frozen=True)
class Spans:
    """Forecasts that count, sorted by entrant, event and time.

    Each stood from `begin` to `end`. Those are None when no event is averaged over time.
    """

    entrant: Ints
    event: Ints
    forecasts: Forecasts
    begin: Ints | None = None
    end: Ints | None = None

    def __getitem__(self, rows: Rows) -> "Spans":
        times = [None if time is None else time[rows] for time in (self.begin, self.end)]
        return Spans(self.entrant[rows], self.event[rows], self.forecasts[rows], *times)

    def where(self, keep: Bools) -> "Spans":
        return self if keep.all() else self[np.flatnonzero(keep)]


@dataclass(frozen=True)
class Scored:
    """Spans with the `loss` of each, and the `cells` they add up to with the `score` of each."""

    spans: Spans
    loss: Floats
    cells: Spans
    score: Floats

    @classmethod
    def of(cls, spans: Spans, loss: Floats, clock: Clock, skip: Floats) -> "Scored":
        """Sum each entrant's spans on each event. Time with no forecast scores `skip`."""
        if spans.begin is None or spans.end is None or not len(spans.event):
            return cls(spans, loss, spans, loss)
        bounds = bounds_of(opens_run(spans.event, spans.entrant))
        cells, stood = spans[bounds[1:] - 1], spans.end - spans.begin
        absent = (clock.ends - clock.opens)[cells.event] - np.add.reduceat(stood, bounds[:-1])
        total = np.add.reduceat(loss * stood, bounds[:-1])
        total += absent * np.where(absent, skip[cells.event], 0)
        return cls(spans, loss, cells, total / clock.scheduled[cells.event])


def counted_spans(state: State, timing: Timing) -> tuple[Spans, Clock]:
    """Return the forecasts that count on resolved events."""
    history, clock = state.history, _clock(state, timing)
    # No forecast is in time for an event that is not resolved.
    deadline = np.where(state.columns["resolved"], state.cutoff, UNTIMED - 1)
    in_time, last = parallel.together(
        lambda: history.made_at <= deadline.take(history.event),
        lambda: closes_run(history.event, history.entrant),
        size=len(history),
    )
    stands = in_time & (last | ~np.roll(in_time, -1))
    spans = Spans(history.entrant, history.event, history.forecasts)
    if not clock.averaged.any():
        return spans.where(stands & history.forecasts.present), clock

    event = history.event
    opens, ends, averaged = clock.opens[event], clock.ends[event], clock.averaged[event]
    begin = np.where(averaged, np.clip(history.made_at, opens, ends), 0)
    end = np.where(stands, ends, np.where(in_time, np.roll(begin, -1), begin))
    spans = Spans(history.entrant, event, history.forecasts, begin, end)
    return spans.where((end > begin) & history.forecasts.present), clock


def _clock(state: State, timing: Timing) -> Clock:
    columns, history = state.columns, state.history
    opens, closes = columns["opens_at"], columns["closes_at"]
    averaged = columns["resolved"] & (closes != NEVER) & (timing == "time_averaged")
    if averaged.any():
        first = columns["created_at"].copy()
        np.minimum.at(
            first, history.event, np.where(history.made_at == UNTIMED, NEVER, history.made_at)
        )
        opens = np.where(opens == UNTIMED, first, opens)
        # An imported event without times was created after its cut-off: it has no span to average.
        averaged &= opens < state.cutoff
    opens = np.where(averaged, opens, 0)
    return Clock(
        averaged, opens, np.where(averaged, state.cutoff, 1), np.where(averaged, closes - opens, 1)
    )
