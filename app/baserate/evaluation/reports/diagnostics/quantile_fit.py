"""Isotonic quantile regression, and the CORP terms of the pinball loss that follow from it."""

import numpy as np

from baserate.scoring.arrays import Floats, Ints


class QuantileFit:
    """Forecasts of one quantile, ready to be decomposed against many sets of outcomes."""

    def __init__(self, q: Floats, weight: Floats, level: float) -> None:
        self.level = level
        self.q = q
        self.weight = weight / weight.sum()
        self.cell = np.unique(q, return_inverse=True)[1]

    def terms(self, y: Floats, order: Ints) -> Floats:
        """Return the score, mcb, dsc and unc of the pinball loss. `order` sorts `y`."""
        ascending = y[order]
        weight = self.weight[order]
        cell = self.cell[order]
        constant = ascending[min(int(np.searchsorted(np.cumsum(weight), self.level)), len(y) - 1)]
        fitted = ascending[isotonic_quantiles(cell, weight, self.level)][self.cell]
        score, unc, best = (self._pinball(q - y) for q in (self.q, constant, fitted))
        # The forecasts and the constant are both isotonic, so only rounding could put them ahead.
        best = min(best, score, unc)
        return np.array([score, score - best, unc - best, unc])

    def _pinball(self, error: Floats) -> float:
        return float(self.weight @ (error * ((error > 0) - self.level)))


def isotonic_quantiles(cell: Ints, weight: Floats, level: float) -> Ints:
    """Fit a quantile that never falls from cell to cell, to outcomes given in ascending order.

    Returns each cell's fit as a position among the outcomes. Whether a fit lies above a threshold
    depends only on which outcomes do, so the positions are found one binary digit at a time, the
    highest first. Each digit splits every run of cells that agree so far at the cheapest place,
    all runs in one pass: n log n in all.
    """
    count, cells = len(cell), int(cell.max()) + 1
    position = np.arange(count)
    expected = level * np.bincount(cell, weight)
    fit = np.zeros(cells, dtype=np.intp)
    # Run r holds the cells from bounds[r] up to bounds[r + 1].
    bounds = np.array([0, cells])
    index = np.arange(cells)
    for digit in reversed(range((count - 1).bit_length())):
        starts, widths = bounds[:-1], np.diff(bounds)
        below = position < (fit + (1 << digit))[cell]
        # What is saved by keeping a run's cells below the threshold, up to and including each.
        saved = np.cumsum(np.bincount(cell, weight * below) - expected)
        before = np.append(0.0, saved[starts[1:] - 1])
        most = np.maximum.reduceat(saved, starts)
        last_best = np.maximum.reduceat(index * (saved == most.repeat(widths)), starts)
        split = np.where(most >= before, last_best + 1, starts)
        fit += (index >= split.repeat(widths)) << digit
        opens = np.zeros(cells + 1, dtype=bool)
        opens[bounds] = opens[split] = True
        bounds = np.flatnonzero(opens)
    return np.minimum(fit, count - 1)
