"""Isotonic quantile regression, and the CORP decomposition of the pinball loss.

The decomposition is that of Gneiting and Resin (2023), doi:10.1214/23-EJS2180.
"""

import numpy as np

from baserate import stopping
from baserate.scoring.arrays import Floats, Ints


class QuantileFit:
    """Forecasts of one quantile, ready to be decomposed against many sets of outcomes."""

    def __init__(self, q: Floats, weight: Floats, level: float) -> None:
        self.level = level
        self.q = q
        self.weight = weight / weight.sum()
        self.group = np.unique(q, return_inverse=True)[1]

    def terms(self, y: Floats, order: Ints) -> Floats:
        """Return the score, mcb, dsc and unc of the pinball loss. `order` sorts `y`."""
        ascending = y[order]
        weight = self.weight[order]
        group = self.group[order]
        constant = ascending[min(int(np.searchsorted(np.cumsum(weight), self.level)), len(y) - 1)]
        fitted = ascending[isotonic_quantiles(group, weight, self.level)][self.group]
        score, unc, best = (self._pinball(q - y) for q in (self.q, constant, fitted))
        # The forecasts and the constant are both isotonic, so only rounding could put them ahead.
        best = min(best, score, unc)
        return np.array([score, score - best, unc - best, unc])

    def _pinball(self, error: Floats) -> float:
        return float(self.weight @ (error * ((error > 0) - self.level)))


def isotonic_quantiles(group: Ints, weight: Floats, level: float) -> Ints:
    """Fit a non-decreasing quantile over groups of equal forecasts, to sorted outcomes.

    Returns each group's fit as a position among the outcomes. Whether a fit lies above a threshold
    depends only on which outcomes do, so the positions are found one binary digit at a time, the
    highest first. Each digit splits every run of groups that agree so far at the cheapest place,
    all runs in one pass: n log n in all.
    """
    count, groups = len(group), int(group.max()) + 1
    position = np.arange(count)
    expected = level * np.bincount(group, weight)
    fit = np.zeros(groups, dtype=np.intp)
    # Run r holds the groups from bounds[r] up to bounds[r + 1].
    bounds = np.array([0, groups])
    index = np.arange(groups)
    for digit in reversed(range((count - 1).bit_length())):
        stopping.check()
        starts, widths = bounds[:-1], np.diff(bounds)
        below = position < (fit + (1 << digit))[group]
        # What is saved by keeping a run's groups below the threshold, up to and including each.
        saved = np.cumsum(np.bincount(group, weight * below) - expected)
        before = np.append(0.0, saved[starts[1:] - 1])
        most = np.maximum.reduceat(saved, starts)
        last_best = np.maximum.reduceat(index * (saved == most.repeat(widths)), starts)
        split = np.where(most >= before, last_best + 1, starts)
        fit += (index >= split.repeat(widths)) << digit
        opens = np.zeros(groups + 1, dtype=bool)
        opens[bounds] = opens[split] = True
        bounds = np.flatnonzero(opens)
    return np.minimum(fit, count - 1)
