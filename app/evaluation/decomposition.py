"""The CORP decomposition and the AUC of binary forecasts, for many entrants at once."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.optimize import isotonic_regression

from app.scoring.arrays import Floats, Ints, ratio, run_sums

Loss = Callable[[Floats, Floats], Floats]

ROUNDING = 1e-13


@dataclass(frozen=True)
class Corp:
    """One entry for each entrant. `mean = mcb − dsc + unc`; NaN marks what is undefined."""

    mean: Floats
    mcb: Floats
    dsc: Floats
    unc: Floats
    auc: Floats


def corp(
    p: Floats,
    y: Floats,
    weight: Floats | None,
    bounds: Ints,
    loss: Loss,
    mean: Floats | None = None,
) -> Corp:
    """Decompose the mean loss of each run `bounds[i]:bounds[i + 1]`. Pass `mean` if it is known.

    Sorted by forecast, with the events that happened first among equal forecasts, the outcomes
    fall into steps of the pattern 1…10…0. Isotonic regression never splits a step, so it runs on
    the steps, which are far fewer, and pools equal forecasts with no further work.
    """
    keys, sorted_weight = _sort(p, y, weight, bounds)
    missed = (keys.astype(np.uint8) & 1).view(bool)
    opens = np.ones(len(keys) + 1, dtype=bool)
    np.greater(missed[:-1], missed[1:], out=opens[1:-1])
    opens[bounds] = True
    edges = np.flatnonzero(opens)
    steps = np.searchsorted(edges, bounds)
    # Within each step, the hits end and the misses begin at its turn.
    turns = edges[1:] - np.diff(np.cumsum(missed, dtype=np.int32).take(edges[1:] - 1), prepend=0)

    def mass(starts: Ints, ends: Ints) -> Floats:
        if sorted_weight is None:
            return (ends - starts).astype(np.float64)
        marks = np.append(np.column_stack([starts, ends]), len(keys))
        return run_sums(sorted_weight, marks)[::2]

    hits, misses = mass(edges[:-1], turns), mass(turns, edges[1:])
    all_hits, all_misses = run_sums(hits, steps), run_sums(misses, steps)
    total = all_hits + all_misses
    if mean is None:
        mean = ratio(run_sums(loss(p, y) if weight is None else loss(p, y) * weight, bounds), total)
    recalibrated = ratio(_isotonic_loss(hits, misses, steps, loss), total)
    unc = ratio(_pooled_loss(all_hits, all_misses, loss), total)
    mcb, dsc = mean - recalibrated, unc - recalibrated
    mcb[np.abs(mcb) <= ROUNDING * recalibrated] = 0
    dsc[np.abs(dsc) <= ROUNDING * recalibrated] = 0
    unc = np.where((mcb == 0) & (dsc == 0), mean, unc)

    # A hit outranks the misses of earlier steps, and half of those that have its forecast.
    before = np.append(0, np.cumsum(misses))
    outranked = hits * (before[:-1] - np.repeat(before[steps[:-1]], np.diff(steps)))
    tied = np.flatnonzero(keys.take(turns - 1) + 1 == keys.take(turns, mode="clip"))
    tied = tied[(edges[tied] < turns[tied]) & (turns[tied] < edges[tied + 1])]
    turn, key = turns[tied], keys[turns[tied]]
    first, end = _bisect(keys, np.stack([key - 1, key + 1]), edges[tied], edges[tied + 1])
    outranked[tied] += mass(first, turn) * mass(turn, end) / 2
    auc = ratio(run_sums(outranked, steps), all_hits * all_misses)
    return Corp(mean, mcb, dsc, unc, np.clip(auc, 0, 1))


def _sort(p: Floats, y: Floats, weight: Floats | None, bounds: Ints) -> tuple[Ints, Floats | None]:
    # Doubles from 0 to 1 sort as their bits do, and leave room for the outcome in the last bit.
    keys = np.ascontiguousarray(p).view(np.uint64) << 1
    keys |= y == 0
    if weight is None:
        doubles = keys.view(np.float64)  # The same order again, and NumPy sorts these faster.
        for start, end in pairwise(bounds.tolist()):
            doubles[start:end].sort()
        return keys, None
    order = np.zeros(len(keys), dtype=np.intp)
    for start, end in pairwise(bounds.tolist()):
        order[start:end] = start + keys[start:end].argsort()
    return keys.take(order), weight.take(order)


def _isotonic_loss(hits: Floats, misses: Floats, steps: Ints, loss: Loss) -> Floats:
    """Return each entrant's total loss after isotonic recalibration."""
    if not len(hits):
        return np.zeros(len(steps) - 1)
    # Lifting each entrant above the one before keeps them apart in a single fit.
    lift = np.repeat(2.0 * np.arange(len(steps) - 1), np.diff(steps))
    pools = isotonic_regression(hits / (hits + misses) + lift, weights=hits + misses).blocks
    losses = _pooled_loss(run_sums(hits, pools), run_sums(misses, pools), loss)
    return run_sums(losses, np.searchsorted(pools, steps))


def _pooled_loss(hits: Floats, misses: Floats, loss: Loss) -> Floats:
    """Return the total loss of forecasting each pool's own frequency."""
    frequency = hits / np.where(hits > 0, hits + misses, 1)
    on_hits = np.where(hits > 0, loss(frequency, np.ones(len(hits))), 0)
    on_misses = np.where(misses > 0, loss(frequency, np.zeros(len(hits))), 0)
    return hits * on_hits + misses * on_misses


def _bisect(keys: Ints, wanted: Ints, low: Ints, high: Ints) -> Ints:
    """Find where each wanted key would go in its own sorted stretch `keys[low:high]`."""
    low = np.broadcast_to(low, wanted.shape)
    while (searching := low < high).any():
        middle = (low + high) // 2
        right = searching & (keys.take(middle, mode="clip") < wanted)
        low, high = np.where(right, middle + 1, low), np.where(right, high, middle)
    return low
