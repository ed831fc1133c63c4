"""A season cut into parts by event, so that work on one part takes no longer than its size."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from baserate.evaluation.selection.season import Season, Whole
from baserate.evaluation.selection.state import State
from baserate.evaluation.selection.timing import counted_spans
from baserate.model.snapshot import Snapshot
from baserate.scoring.arrays import Ints, stable_order


def parts(season: Season, groups: Sequence[Ints], entrants: Collection[int]) -> Iterator[Season]:
    """Yield a season for each group of ascending event keys, in which they count from 0.

    Each has the entrants with a forecast on its events, and these `entrants` as well.
    """
    whole = season.state
    group, key = np.full(whole.size, len(groups)), np.zeros(whole.size, np.int64)
    for number, keys in enumerate(groups):
        group[keys], key[keys] = number, np.arange(len(keys))
    of_row = group[whole.history.event]
    order = stable_order(of_row)
    bounds = np.searchsorted(of_row[order], np.arange(len(groups) + 1))
    source = Whole(season, np.zeros(0, np.intp))
    for number, keys in enumerate(groups):
        history = whole.history[order[bounds[number] : bounds[number + 1]]]
        history = replace(history, event=key[history.event])
        columns = {name: column[keys] for name, column in whole.columns.items()}
        shapes, columns["shape"] = np.unique(columns["shape"], return_inverse=True)
        for name in ("class", "outcomes"):
            columns[name] = np.unique(columns[name], return_inverse=True)[1]
        roster = sorted({*np.unique(history.entrant).tolist(), *entrants})
        snapshot = Snapshot(
            whole.snapshot.tournament,
            {each: whole.snapshot.entrants[each] for each in roster},
            whole.snapshot.events,
            columns=columns,
            base_rates=whole.snapshot.base_rates[keys],
            history=history,
            shapes={whole.shapes[each]: at for at, each in enumerate(shapes.tolist())},
            catalogue=whole.snapshot.catalogue,
        )
        vars(snapshot)["naive"] = whole.snapshot.naive  # It depends on all the entrants.
        state = State(snapshot, columns, history, whole.observations)
        timed = counted_spans(state, season.timing)
        yield Season(state, season.timing, *timed, replace(source, keys=keys))
