"""The CORP decomposition and the AUC of binary forecasts, for many entrants at once.

CORP stands for consistent, optimally binned, reproducible, and based on pool-adjacent-violators:
Dimitriadis, Gneiting and Jordan (2021), doi:10.1073/pnas.2016191118. With S the mean loss, C that
after isotonic recalibration, and R that of always forecasting the base rate, S = mcb − dsc + unc
for miscalibration mcb = S − C, discrimination dsc = R − C, and uncertainty unc = R.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from baserate.evaluation.decomposition.isotonic import Pools, pooled
from baserate.scoring.arrays import Floats, Ints, ratio, run_sums

Loss = Callable[[Floats, Floats], Floats]

ROUNDING = 1e-13


@dataclass(frozen=True)
class Corp:
    """The terms for each entrant, with NaN for those that are undefined."""

    mean: Floats
    mcb: Floats
    dsc: Floats
    unc: Floats
    auc: Floats


def corp(p: Floats, y: Floats, weight: Floats, bounds: Ints, loss: Loss) -> Corp:
    """Decompose the mean loss of each entrant's forecasts, `p[bounds[i]:bounds[i + 1]]`.

    These forecasts are recalibrated to 0 and 1, so S = 1/16, C = 0 and R = 1/4:

    >>> p, y = np.array([0.25, 0.75]), np.array([0.0, 1.0])
    >>> terms = corp(p, y, np.ones(2), np.array([0, 2]), lambda p, y: (p - y) ** 2)
    >>> terms.mcb.item(), terms.dsc.item(), terms.unc.item()
    (0.0625, 0.25, 0.25)
    """
    mean = ratio(run_sums(loss(p, y) * weight, bounds), run_sums(weight, bounds))
    return corp_of(pooled(p, y, weight, bounds)[1], bounds, loss, mean)


def corp_of(pools: Pools, bounds: Ints, loss: Loss, mean: Floats) -> Corp:
    """Decompose each run's `mean` loss, given its pools."""
    groups = pools.edges.searchsorted(bounds)
    runs = pools.merged(groups)
    total = runs.hits + runs.misses
    recalibrated = ratio(run_sums(_pooled_loss(pools, loss), groups), total)
    unc = ratio(_pooled_loss(runs, loss), total)
    mcb, dsc = mean - recalibrated, unc - recalibrated
    mcb[np.abs(mcb) <= ROUNDING * recalibrated] = 0
    dsc[np.abs(dsc) <= ROUNDING * recalibrated] = 0
    unc = np.where((mcb == 0) & (dsc == 0), mean, unc)
    auc = ratio(runs.concordant, runs.hits * runs.misses)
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
