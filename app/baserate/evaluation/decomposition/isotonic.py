"""Isotonic regression of outcomes on binary forecasts, for many entrants at once.

Each entrant has a run `bounds[i]:bounds[i + 1]`. Sorted by forecast, with hits first among equal
forecasts, its outcomes fall into steps of the pattern 1…10…0. The fit never splits a step, so it
works on the steps, which are far fewer, and merges them into pools of one fitted value each. The
method is pool-adjacent-violators: Ayer et al. (1955), doi:10.1214/aoms/1177728423.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression

from baserate.scoring.arrays import (
    Floats,
    Ints,
    Rows,
    opens_run,
    ranges,
    run_sums,
    spliced,
    starts_of,
)


class Pools(NamedTuple):
    """Consecutive groups of sorted forecasts, each of `size` forecasts.

    `hits` and `misses` are the weights of the events that did and did not happen. `concordant` is
    that of the group's hit–miss pairs in which the hit had the higher forecast; a tie counts half.
    """

    size: Ints
    hits: Floats
    misses: Floats
    concordant: Floats

    @classmethod
    def join(cls, parts: Sequence["Pools"]) -> "Pools":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def edges(self) -> Ints:
        return np.append(0, np.cumsum(self.size))

    def pick(self, rows: Rows) -> "Pools":
        return Pools(self.size[rows], self.hits[rows], self.misses[rows], self.concordant[rows])

    def merged(self, groups: Ints) -> "Pools":
        """Make one pool of each `groups[i]:groups[i + 1]`."""
        before = np.append(0, np.cumsum(self.misses))
        below = before[:-1] - np.repeat(before[groups[:-1]], np.diff(groups))
        columns = self.hits, self.misses, self.concordant + self.hits * below
        return Pools(np.diff(self.edges[groups]), *(run_sums(each, groups) for each in columns))


def pooled(p: Floats, y: Floats, weight: Floats | None, bounds: Ints) -> tuple[Ints, Pools]:
    """Return the forecasts and outcomes packed by `_keys` and sorted in each run, and the pools."""
    keys = _keys(p, y)
    if weight is None:
        doubles = keys.view(np.float64)  # The same order again, and NumPy sorts these faster.
        for start, end in pairwise(bounds.tolist()):
            doubles[start:end].sort()
    else:
        order = np.zeros(len(keys), dtype=np.intp)
        for start, end in pairwise(bounds.tolist()):
            order[start:end] = start + keys[start:end].argsort()
        keys, weight = keys.take(order), weight.take(order)
    return keys, _fit(_steps(keys, weight, bounds), bounds)


def grown(
    keys: Ints, pools: Pools, p: Floats, y: Floats, run: Ints, bounds: Ints
) -> tuple[Ints, Pools]:
    """Update an unweighted result of `pooled` with a few more forecasts, without a full refit.

    `run` is each new forecast's run, and `bounds` includes the new ones. A pool is refitted from
    its steps only if a new forecast falls in or beside it, since the others can merge but not
    split.
    """
    new = _keys(p, y)
    order = np.lexsort((new, run))
    new, run = new[order], run[order]
    old_bounds = bounds - np.searchsorted(run, np.arange(len(bounds)))
    cuts = _bisect(keys, new, old_bounds[run], old_bounds[run + 1])
    keys = spliced(keys, new, cuts)

    edges = pools.edges
    whole = np.searchsorted(cuts, edges[:-1]) == np.searchsorted(cuts, edges[1:], side="right")
    kept, starts = pools.pick(whole), (edges + np.searchsorted(cuts, edges))[:-1][whole]
    gaps = np.append(0, starts + kept.size)
    loose = ranges(gaps, np.append(starts, len(keys)) - gaps)
    steps = _steps(keys.take(loose), None, np.searchsorted(loose, np.append(gaps, bounds)))
    order = np.argsort(np.append(starts, loose[starts_of(steps.size)]), kind="stable")
    return keys, _fit(Pools.join([kept, steps]).pick(order), bounds)


def _keys(p: Floats, y: Floats) -> Ints:
    # Doubles from 0 to 1 sort as their bits do, and leave room for the outcome in the last bit.
    keys = np.ascontiguousarray(p).view(np.uint64) << 1
    keys |= y == 0
    return keys


def _steps(keys: Ints, weight: Floats | None, breaks: Ints) -> Pools:
    """Cut sorted keys into steps, and also at `breaks`."""
    missed = (keys.astype(np.uint8) & 1).view(bool)
    opens = np.ones(len(keys) + 1, dtype=bool)
    np.greater(missed[:-1], missed[1:], out=opens[1:-1])
    opens[breaks] = True
    edges = np.flatnonzero(opens)
    starts, ends = edges[:-1], edges[1:]
    # Within each step, the hits end and the misses begin at its split.
    splits = ends - np.diff(np.cumsum(missed, dtype=np.int32).take(ends - 1), prepend=0)

    def mass(starts: Ints, ends: Ints) -> Floats:
        if weight is None:
            return (ends - starts).astype(np.float64)
        return run_sums(weight, np.append(np.column_stack([starts, ends]), len(keys)))[::2]

    # A step's hits lie below its misses, except for those that tie across the split.
    tied = np.flatnonzero(keys.take(splits - 1) + 1 == keys.take(splits, mode="clip"))
    tied = tied[(starts[tied] < splits[tied]) & (splits[tied] < ends[tied])]
    split, key = splits[tied], keys[splits[tied]]
    first, end = _bisect(keys, np.stack([key - 1, key + 1]), starts[tied], ends[tied])
    concordant = np.zeros(len(splits))
    concordant[tied] = mass(first, split) * mass(split, end) / 2
    return Pools(ends - starts, mass(starts, splits), mass(splits, ends), concordant)


def _fit(steps: Pools, bounds: Ints) -> Pools:
    if not len(steps.size):
        return steps
    # Adding 2 more to each successive run stops a single fit from pooling across runs.
    lift = np.repeat(2.0 * np.arange(len(bounds) - 1), np.diff(steps.edges.searchsorted(bounds)))
    total = steps.hits + steps.misses
    groups = isotonic_regression(steps.hits / total + lift, weights=total).blocks
    pools = steps.merged(groups)
    # Rounding decides whether the fit joins pools of equal frequency. Joining them all makes the
    # result the same to the last bit, however it was reached.
    differs = opens_run(pools.hits / (pools.hits + pools.misses), lift[groups[:-1]])
    return pools if differs.all() else pools.merged(np.flatnonzero(np.append(differs, True)))


def _bisect(keys: Ints, wanted: Ints, low: Ints, high: Ints) -> Ints:
    """Find where each wanted key would go in its own sorted stretch `keys[low:high]`."""
    low = np.broadcast_to(low, wanted.shape)
    while (searching := low < high).any():
        middle = (low + high) // 2
        right = searching & (keys.take(middle, mode="clip") < wanted)
        low, high = np.where(right, middle + 1, low), np.where(right, high, middle)
    return low
