"""What was known of a series when each of its events was forecast.

A *vintage* is a series as it stood after some of its observations had arrived. A new one begins
only when a value arrives late or is corrected, so most series have one. What an event knew is
then a *window*: a vintage up to some position.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from baserate.evaluation.selection.season import Season
from baserate.model.series import POSITION_BITS, Observations, points
from baserate.scoring.arrays import Floats, Ints, closes_run, ranges, run_sums
from baserate.scoring.keys import ranked


def known(season: Season, events: Ints) -> tuple[Ints, Ints, Ints]:
    """Return the rows `start:end` of the observations that make each event's vintage, and the
    last position in it that the event knew.

    In a file, that is all of a time up to the origin. A live event knew only what was stored
    before it closed, since a benchmark that sees a late feed early beats the best forecaster.
    """
    state, log, columns = season.state, season.state.observations, season.state.columns
    series = columns["series"][events]
    bounds = log.series.searchsorted(np.arange(series.max() + 2, dtype=log.series.dtype))
    start, end = bounds.take(series), bounds.take(series + 1)
    last = columns["position"][events] - np.maximum(columns["horizon"][events], 1)
    if len(live := np.flatnonzero(columns["live"][events] & (end > start))):
        keys, clock = events[live], season.clock
        closes = np.minimum(state.cutoff[keys], columns["open_until"][keys])
        times, turn = ranked(log.received_at)
        until = times.searchsorted(np.where(clock.averaged[keys], clock.opens[keys], closes))
        held = np.maximum.accumulate(points(log.series, turn)).searchsorted(
            points(series[live], until)
        )
        reached = np.maximum.accumulate(point := points(log.series, log.position))
        begins = np.append(np.flatnonzero(point[1:] <= reached[:-1]) + 1, len(log))
        latest = reached[held - 1] - points(series[live], 0 * until)
        last[live] = np.minimum(last[live], latest)
        following = np.minimum(begins[begins.searchsorted(held)], end[live])
        end[live] = np.where(held > start[live], following, start[live])
    return start, end, last


@dataclass(frozen=True)
class Vintages:
    """Vintage i holds the rows `bounds[i]:bounds[i + 1]`, in order of `point`.

    A point stands for a vintage and a position. `scored` is `value` on the scale of the scores.
    """

    point: Ints
    value: Floats
    scored: Floats
    bounds: Ints
    season: Ints

    @classmethod
    def of(
        cls, log: Observations, start: Ints, end: Ints, season: Ints, *, log1p: bool
    ) -> "Vintages":
        adjacent = (start[1:] == end[:-1]).all()
        rows = slice(start[0], end[-1]) if adjacent else ranges(start, end - start)
        point = points(np.repeat(np.arange(len(start)), end - start), log.position[rows])
        value = log.value[rows]
        if (point[1:] <= point[:-1]).any():
            order = np.argsort(point, kind="stable")
            standing = order[closes_run(point[order])]
            point, value = point[standing], value[standing]
        if log1p:
            point, value = point[value >= 0], value[value >= 0]
        edges = np.arange(len(start) + 1)
        bounds = point.searchsorted(points(edges, 0 * edges - 2 ** (POSITION_BITS - 1)))
        return cls(point, value, np.log1p(value) if log1p else value, bounds, season)

    @cached_property
    def begin(self) -> Ints:
        """The row of each one's first value that is not 0, or else its end."""
        if self.value[self.bounds[:-1][self.bounds[:-1] < len(self.value)]].all():
            return self.bounds[:-1]
        filled = np.append(np.flatnonzero(self.value), len(self.value))
        begin: Ints = np.minimum(filled[filled.searchsorted(self.bounds[:-1])], self.bounds[1:])
        return begin

    def find(self, sought: Ints, guess: Ints) -> Ints:
        """Return the row of each point, or −1. Without gaps in a series, the `guess` is right."""
        rows = np.clip(guess, 0, len(self.point) - 1)
        missed = np.flatnonzero(self.point.take(rows) != sought)
        at = np.minimum(self.point.searchsorted(sought[missed]), len(self.point) - 1)
        rows[missed] = np.where(self.point[at] == sought[missed], at, -1)
        return rows

    def differences(self, ends: Ints, vintage: Ints) -> Floats:
        """Sum each vintage's seasonal differences from its `begin` up to these ends.

        The four rows are their count, the count of those that are not 0, their sizes and their
        squares.
        """
        sizes = np.diff(self.bounds)
        season = self.season[0] if np.ptp(self.season) == 0 else np.repeat(self.season, sizes)
        earlier = self.find(self.point - season, np.arange(len(self.point)) - season)
        paired = earlier >= np.repeat(self.begin, sizes)
        size = np.abs(self.scored - self.scored.take(earlier)) * paired
        cuts, at = np.unique(np.append(ends, self.bounds), return_inverse=True)
        parts = pl.DataFrame(
            [run_sums(each, cuts) for each in (paired, size > 0, size, size * size)]
        )
        # Summed within each vintage, so that one of large numbers cannot round a small one away.
        owner = pl.Series(self.bounds.searchsorted(cuts[:-1], side="right"))
        running = parts.select(pl.all().cum_sum().over(owner)).to_numpy().T
        return np.where(ends > self.bounds[vintage], running[:, at[: len(ends)] - 1], 0)
