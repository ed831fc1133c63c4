"""Pairs rows with a reference, on the events that both answered and for as long as both did.

Under time averaging, time without a forecast is left out. Otherwise an entrant could wait until an
outcome is obvious, and forecast only the events on which the stand-in had been lucky so far.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from baserate.evaluation.scores.cells import Cells
from baserate.evaluation.scores.table import ScoreTable
from baserate.evaluation.selection.timing import Clock, Spans
from baserate.evaluation.significance.surprises import ScoreChanges, Surprises
from baserate.scoring.arrays import Floats, Ints, opens_run, ranges, stable_order

# Entrants, events, their scores, the reference's, and the swings.
_Columns = tuple[Ints, Ints, Floats, Floats, Floats]


@dataclass(frozen=True)
class Matchups:
    """Some rows' `cells`, each with the reference's score (`theirs`) and a `swing`.

    The swing is the largest change, with its sign, that another outcome makes to their difference.
    """

    cells: Cells
    theirs: Floats
    swing: Floats


class Reference:
    """The row that others are compared with. If the name has no row, all matchups are empty."""

    def __init__(self, table: ScoreTable, surprises: Surprises, name: str) -> None:
        spans, loss = table.parts[0].spans[:0], np.zeros(0)
        if name in table.names:
            spans, loss = table.spans_of(row := table.names.index(name), row + 1)
        self._table, self._parts = table, surprises.of(spans, loss)

    def matchups(self, first: int, end: int, parts: list[ScoreChanges]) -> Matchups:
        """Pair the rows `first:end` with the reference, given `Surprises.of` their spans."""
        table = self._table
        join = _on_events if parts[0].spans.begin is None else _over_time
        found = [join(*pair, table.season.clock) for pair in zip(parts, self._parts, strict=True)]
        entrant, event, own, theirs, swing = found[0]
        if len(found) > 1:
            columns = [np.concatenate(column) for column in zip(*found, strict=True)]
            order = stable_order(columns[0], columns[1])
            entrant, event, own, theirs, swing = (column[order] for column in columns)
        keys = table.keys[first:end] if first < len(table.keys) else np.zeros(1, entrant.dtype)
        bounds = np.append(entrant.searchsorted(keys), len(entrant))
        return Matchups(replace(table.cells, bounds=bounds, event=event, score=own), theirs, swing)


def _on_events(own: ScoreChanges, theirs: ScoreChanges, clock: Clock) -> _Columns:
    if 0 < len(own.loss) == len(clock.opens) == len(theirs.loss) and np.ptp(own.spans.entrant) == 0:
        swing = _largest(own.by_outcome - theirs.by_outcome)  # Two rows that answered everything.
        return own.spans.entrant, own.spans.event, own.loss, theirs.loss, swing
    their_loss = np.full(len(clock.opens), np.nan)
    their_changes = np.zeros((len(theirs.by_outcome), len(their_loss)))
    their_loss[theirs.spans.event] = theirs.loss
    their_changes[:, theirs.spans.event] = theirs.by_outcome
    entrant, event, loss, changes = own.spans.entrant, own.spans.event, own.loss, own.by_outcome
    other = their_loss.take(event)
    if np.isnan(other.sum()):
        both = np.flatnonzero(~np.isnan(other))
        entrant, event = entrant[both], event[both]
        loss, other, changes = loss[both], other[both], changes[:, both]
    swing = their_changes.take(event, axis=1)
    return entrant, event, loss, other, _largest(np.subtract(changes, swing, out=swing))


def _over_time(own: ScoreChanges, theirs: ScoreChanges, clock: Clock) -> _Columns:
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
    return entrant[starts], event[starts], summed(own.loss[mine]), summed(theirs.loss[other]), swing


def _times(spans: Spans, clock: Clock) -> NDArray[np.complex128]:
    """Return when spans begin and end as complex numbers, which sort by event and then by time."""
    assert spans.begin is not None and spans.end is not None
    since = np.array([spans.begin, spans.end]) - clock.opens[spans.event]
    times: NDArray[np.complex128] = spans.event + 1j * since
    return times


def _largest(changes: Floats) -> Floats:
    """Return the entry of each column that is furthest from 0."""
    if not len(changes):
        return np.broadcast_to(0.0, changes.shape[1])
    if len(changes) == 1:
        return changes.ravel()
    up, down = changes.max(axis=0), changes.min(axis=0)
    furthest: Floats = np.where(up >= -down, up, down)
    return furthest
