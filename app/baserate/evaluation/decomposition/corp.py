"""The CORP decomposition and the AUC of binary forecasts, for many entrants at once."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from baserate.evaluation.decomposition.isotonic import Pools, pooled
from baserate.scoring.arrays import Floats, Ints, ratio, run_sums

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


def corp(p: Floats, y: Floats, weight: Floats, bounds: Ints, loss: Loss) -> Corp:
    """Decompose the mean loss of each run `bounds[i]:bounds[i + 1]`."""
    mean = ratio(run_sums(loss(p, y) * weight, bounds), run_sums(weight, bounds))
    return corp_of(pooled(p, y, weight, bounds)[1], bounds, loss, mean)


def corp_of(pools: Pools, bounds: Ints, loss: Loss, mean: Floats) -> Corp:
    """Decompose each run's `mean` loss, given its pools."""
    groups = pools.edges.searchsorted(bounds)
    runs = pools.gathered(groups)
    total = runs.hits + runs.misses
    recalibrated = ratio(run_sums(_pooled_loss(pools, loss), groups), total)
    unc = ratio(_pooled_loss(runs, loss), total)
    mcb, dsc = mean - recalibrated, unc - recalibrated
    mcb[np.abs(mcb) <= ROUNDING * recalibrated] = 0
    dsc[np.abs(dsc) <= ROUNDING * recalibrated] = 0
    unc = np.where((mcb == 0) & (dsc == 0), mean, unc)
    auc = ratio(runs.outranked, runs.hits * runs.misses)
    return Corp(mean, mcb, dsc, unc, np.clip(auc, 0, 1))


def _pooled_loss(pools: Pools, loss: Loss) -> Floats:
    """Return the total loss of forecasting each pool's own frequency."""
    hits, misses = pools.hits, pools.misses
    frequency = hits / np.where(hits > 0, hits + misses, 1)
    # Under very unequal weights, a frequency would round to 1 and rule out the misses.
    frequency[(frequency == 1) & (misses > 0)] = np.nextafter(1, 0)
    on_hits = np.where(hits > 0, loss(frequency, np.ones(len(hits))), 0)
    on_misses = np.where(misses > 0, loss(frequency, np.zeros(len(hits))), 0)
    return hits * on_hits + misses * on_misses
