"""The maps from stated probabilities to recalibrated ones. None ever returns 0 or 1."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import isotonic_regression, minimize
from scipy.special import expit, logit

from baserate.model.parameters import Method
from baserate.scoring.arrays import Floats, opens_run

_MARGIN = 1e-9


@dataclass(frozen=True)
class Isotonic:
    """A map that is linear between knots, and constant beyond them."""

    forecast: Floats
    repaired: Floats

    def __call__(self, p: Floats) -> Floats:
        return np.clip(np.interp(p, self.forecast, self.repaired), _MARGIN, 1 - _MARGIN)


@dataclass(frozen=True)
class Logistic:
    """logit(repaired) = intercept + slope × logit(p), with p clipped to [edge, 1 − edge]."""

    intercept: float
    slope: float
    edge: float

    def __call__(self, p: Floats) -> Floats:
        repaired: Floats = expit(self.intercept + self.slope * _log_odds(p, self.edge))
        return np.clip(repaired, _MARGIN, 1 - _MARGIN)


RecalibrationMap = Isotonic | Logistic


def fit_isotonic(p: Floats, y: Floats, weight: Floats) -> Isotonic:
    """Fit the best map that never falls, to forecasts in ascending order.

    Half an event that happened is added at the lowest forecast, and half of one that did not at
    the highest: a run of equal outcomes at an end is no proof of certainty.
    """
    starts = np.flatnonzero(opens_run(p))
    total, hits = np.add.reduceat(weight, starts), np.add.reduceat(weight * y, starts)
    hits[0] += 0.5
    total[0] += 0.5
    total[-1] += 0.5
    fit = isotonic_regression(hits / total, weights=total)
    knots = np.union1d(fit.blocks[:-1], fit.blocks[1:] - 1)
    return Isotonic(p[starts[knots]], fit.x[knots])


def fit_logistic(p: Floats, y: Floats, weight: Floats) -> Logistic:
    """Fit a line in log odds: the scaling of Platt (1999), Advances in Large Margin Classifiers.

    A standard normal prior around "change nothing" keeps the fit finite and unique where the
    outcomes are perfectly separated or the forecasts are all equal.
    """
    # A stated 0 or 1 has no log odds. It is read as just beyond the record's other forecasts.
    nearest = np.minimum(p, 1 - p)
    edge = max(float(nearest.min(initial=0.01, where=nearest > 0)) / 2, _MARGIN)
    design = np.stack([np.ones(len(p)), _log_odds(p, edge)])
    unchanged = np.array([0.0, 1.0])

    def cost(line: Floats) -> tuple[float, Floats]:
        odds, change = line @ design, line - unchanged
        total = weight @ (np.logaddexp(0, odds) - y * odds) + change @ change / 2
        return float(total), design @ (weight * (expit(odds) - y)) + change

    def curvature(line: Floats) -> Floats:
        fitted = expit(line @ design)
        of_loss: Floats = (design * (weight * fitted * (1 - fitted))) @ design.T
        return of_loss + np.eye(2)

    line = minimize(cost, unchanged, jac=True, hess=curvature, method="dogleg", tol=1e-8).x
    return Logistic(float(line[0]), float(line[1]), edge)


FITS: dict[Method, Callable[[Floats, Floats, Floats], RecalibrationMap]] = {
    "isotonic": fit_isotonic,
    "logistic": fit_logistic,
}


def _log_odds(p: Floats, edge: float) -> Floats:
    odds: Floats = logit(np.clip(p, edge, 1 - edge))
    return odds
