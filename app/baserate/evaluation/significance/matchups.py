"""Rows beside a reference, on the events that both answered and for as long as both did.

Under time averaging, time without a forecast is left out. Otherwise an entrant could wait until an
outcome is plain, and then claim the stand-in's luck on just the events where it had some.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from baserate.evaluation.scores.cells import Cells
from baserate.evaluation.scores.table import ScoreTable
from baserate.evaluation.selection.timing import Clock, Spans
from baserate.evaluation.significance.surprises import Rises, Surprises
from baserate.scoring.arrays import Bools, Floats, Ints, opens_run, ranges, stable_order

# Entrants, events, their scores, the reference's, and the swings.
_Columns = tuple[Ints, Ints, Floats, Floats, Floats]


@dataclass(frozen=True)
class Matchups:
    """Some rows' `cells`, and for each the reference's score and the `swing`.

    That is the most that their difference would change under another outcome, with its sign.
    """

    cells: Cells
    theirs: Floats
    swing: Floats

    def where(self, keep: Bools) -> "Matchups":
        return Matchups(self.cells.where(keep), self.theirs[keep], self.swing[keep])


class Reference:
    """One row of a table, ready to meet others. A name that has no row meets nobody."""

    def __init__(self, table: ScoreTable, surprises: Surprises, name: str) -> None:
        spans, rate = table.parts[0].spans[:0], np.zeros(0)
        if name in table.names:
            spans, rate = table.spans_of(row := table.names.index(name), row + 1)
        self._table, self._parts = table, surprises.of(spans, rate)

    def meets(self, first: int, end: int, parts: list[Rises]) -> Matchups:
        """Meet the rows `first:end`, given the rises of their spans."""
        table = self._table
        meet = _on_events if parts[0].spans.begin is None else _over_time
        found = [meet(*pair, table.season.clock) for pair in zip(parts, self._parts, strict=True)]
        entrant, event, own, theirs, swing = found[0]
        if len(found) > 1:
            columns = [np.concatenate(column) for column in zip(*found, strict=True)]
            order = stable_order(columns[0], columns[1])
            entrant, event, own, theirs, swing = (column[order] for column in columns)
        keys = table.keys[first:end] if first < len(table.keys) else np.zeros(1, entrant.dtype)
        bounds = np.append(entrant.searchsorted(keys), len(entrant))
        return Matchups(replace(table.cells, bounds=bounds, event=event, score=own), theirs, swing)


def _on_events(own: Rises, theirs: Rises, clock: Clock) -> _Columns:
    their_rate = np.full(len(clock.opens), np.nan)
    their_rises = np.zeros((len(theirs.by_outcome), len(their_rate)))
    their_rate[theirs.spans.event], their_rises[:, theirs.spans.event] = (
        theirs.rate,
        theirs.by_outcome,
    )
    entrant, event, rate, rises = own.spans.entrant, own.spans.event, own.rate, own.by_outcome
    met = their_rate.take(event)
    if np.isnan(met.sum()):
        both = np.flatnonzero(~np.isnan(met))
        entrant, event = entrant[both], event[both]
        rate, met, rises = rate[both], met[both], rises[:, both]
    swing = their_rises.take(event, axis=1)
    return entrant, event, rate, met, _largest(np.subtract(rises, swing, out=swing))


def _over_time(own: Rises, theirs: Rises, clock: Clock) -> _Columns:
    """Cut the spans into the stretches in which neither forecast changed, and add those up."""
    (begin, end), (their_begin, their_end) = _times(own.spans, clock), _times(theirs.spans, clock)
    first = their_end.searchsorted(begin, side="right")
    counts = their_begin.searchsorted(end) - first
    mine, other = np.repeat(np.arange(len(counts)), counts), ranges(first, counts)
    entrant, event = own.spans.entrant[mine], own.spans.event[mine]
    stood = np.minimum(end.imag[mine], their_end.imag[other])
    stood -= np.maximum(begin.imag[mine], their_begin.imag[other])
    share, starts = stood / clock.scheduled[event], np.flatnonzero(opens_run(event, entrant))

    def summed(values: Floats) -> Floats:
        return np.add.reduceat(values * share, starts, axis=-1)

    swing = _largest(summed(own.by_outcome[:, mine] - theirs.by_outcome[:, other]))
    return entrant[starts], event[starts], summed(own.rate[mine]), summed(theirs.rate[other]), swing


def _times(spans: Spans, clock: Clock) -> NDArray[np.complex128]:
    """Return when spans begin and end as complex numbers, which sort by event and then by time."""
    assert spans.begin is not None and spans.end is not None
    since = np.array([spans.begin, spans.end]) - clock.opens[spans.event]
    times: NDArray[np.complex128] = spans.event + 1j * since
    return times


def _largest(changes: Floats) -> Floats:
    """Return the entry of each column that is furthest from 0."""
    if len(changes) == 1:
        return changes.ravel()
    up, down = changes.max(axis=0), changes.min(axis=0)
    furthest: Floats = np.where(up >= -down, up, down)
    return furthest
