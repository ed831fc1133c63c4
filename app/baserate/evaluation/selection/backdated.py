"""Forecasts that an import added to a live event, for a time that had already passed."""

import numpy as np

from baserate.evaluation.selection.season import Season
from baserate.scoring.arrays import Ints


def backdated(season: Season, events: Ints, among: slice = slice(0, None)) -> Ints:
    """Return the rows of the history, of those `among`, that are back-dated on these events.

    One that was made after the cut-off is never scored, and so is not among them.
    """
    state = season.state
    mixed = state.marked(events) & state.columns["live"] & state.columns["imported"]
    if not mixed.any():
        return np.zeros(0, dtype=np.intp)
    rows: Ints = among.start + np.flatnonzero(mixed.take(state.history.event[among]))
    history = state.history[rows]
    cutoff = state.cutoff[history.event]
    # Averaged over time, an import scores for the past even while the event is open.
    late = (history.received_at >= cutoff) | season.clock.averaged[history.event]
    return rows[np.flatnonzero(late & ~history.live & (history.made_at <= cutoff))]
