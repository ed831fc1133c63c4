"""Reliability bins, threshold losses and the ROC curve of binary forecasts."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import chdtrc

from baserate.model.fields import defined
from baserate.model.limits import LIMITS
from baserate.model.results.diagnostics import Bin, MurphyTerms, RocPoint
from baserate.scoring.arrays import Floats, Ints

MONOTONE_BINS = 10
MONOTONE_LEVEL = 0.01


@dataclass(frozen=True)
class Tally:
    """The distinct forecasts, ascending, each with its `total` weight and that of its `hits`.

    Forecast i is `forecast[place[i]]`, and weighs `weight[i]`.
    """

    forecast: Floats
    total: Floats
    hits: Floats
    place: Ints
    weight: Floats

    @classmethod
    def of(cls, p: Floats, y: Floats, weight: Floats) -> "Tally":
        forecast, place = np.unique(p, return_inverse=True)
        return cls(forecast, _sums(place, weight), _sums(place, weight * y), place, weight)

    @property
    def base_rate(self) -> float:
        return float(self.hits.sum() / self.total.sum())

    @property
    def isotonic(self) -> Floats:
        """The isotonic fit to the observed frequencies."""
        return isotonic_regression(self.hits / self.total, weights=self.total).x

    def loss(self, threshold: Floats, *, rounding: float = 0) -> Floats:
        """Return the total loss of acting when p > θ: a false alarm costs θ, and a miss 1 − θ.

        A forecast that is above θ by no more than `rounding` of it counts as equal.
        """
        idle = np.searchsorted(self.forecast, threshold * (1 + rounding), side="right")
        alarms = running((self.total - self.hits)[::-1])[::-1]
        return threshold * alarms[idle] + (1 - threshold) * running(self.hits)[idle]


def binned(tally: Tally, count: int) -> tuple[list[Bin], MurphyTerms]:
    """Return equal bins closed on the left, and the Brier score's decomposition on them.

    The terms are those of Murphy (1973), doi:10.1175/1520-0450(1973)012<0595:ANVPOT>2.0.CO;2.
    """
    # Dividing gives the double nearest to each edge, so 0.3 opens its bin. 3 × 0.1 is above it.
    edges = np.arange(count + 1) / count
    bin_of = np.searchsorted(edges[1:-1], tally.forecast, side="right")
    p, total, rate = tally.forecast, _sums(bin_of, tally.total, count), tally.base_rate
    with np.errstate(invalid="ignore"):
        forecast = _sums(bin_of, tally.total * p, count) / total
        frequency = _sums(bin_of, tally.hits, count) / total
    counts = np.bincount(bin_of[tally.place], minlength=count)
    bins = [
        Bin(at / count, (at + 1) / count, int(counts[at]), defined(forecast[at]), defined(share))
        for at, share in enumerate(frequency)
    ]
    brier = (tally.hits @ (1 - p) ** 2 + (tally.total - tally.hits) @ p**2) / total.sum()
    reliability = float(np.nansum(total * (forecast - frequency) ** 2) / total.sum())
    resolution = float(np.nansum(total * (frequency - rate) ** 2) / total.sum())
    uncertainty = rate * (1 - rate)
    remainder = float(brier - (reliability - resolution + uncertainty))
    return bins, MurphyTerms(reliability, resolution, uncertainty, remainder)


def deciles(tally: Tally) -> list[float]:
    """Return the mean forecast in each tenth of the weight, from the lowest to the highest."""
    share = tally.total / tally.total.sum()
    sums = np.interp(np.arange(11) / 10, running(share), running(share * tally.forecast))
    return [float(mean) for mean in np.clip(np.diff(sums) * 10, *tally.forecast[[0, -1]])]


def roc(tally: Tally) -> list[RocPoint]:
    """Return the ROC curve from (0, 0) to (1, 1), or nothing if the outcomes are all the same."""
    hits = running(tally.hits[::-1])
    alarms = running(np.maximum(tally.total - tally.hits, 0)[::-1])
    if not hits[-1] or not alarms[-1]:
        return []
    at = thinned(len(hits))
    threshold = np.append(np.nan, tally.forecast[::-1])[at].tolist()
    rates = (alarms[at] / alarms[-1]).tolist(), (hits[at] / hits[-1]).tolist()
    return list(map(RocPoint, map(defined, threshold), *rates))


def is_monotone(tally: Tally, cluster: Ints, dependence: float) -> bool:
    """Say whether frequencies rise with the forecasts, as far as chance lets one tell.

    It is a chi-squared test of the frequencies in ten equally full bins against their isotonic
    fit, with one degree of freedom for each bin that the fit had to merge.
    """
    middle = (np.cumsum(tally.total) - tally.total / 2) / tally.total.sum()
    bin_of = np.unique(np.floor(middle * MONOTONE_BINS), return_inverse=True)[1]
    total = _sums(bin_of, tally.total)
    frequency = _sums(bin_of, tally.hits) / total
    # The variance of each frequency, in units of one outcome's.
    spread = _sums(bin_of[tally.place], tally.weight**2)
    if dependence:
        keys, key = np.unique(cluster * len(total) + bin_of[tally.place], return_inverse=True)
        lumped = _sums(keys % len(total), _sums(key, tally.weight) ** 2)
        spread += dependence * (lumped - spread)
    size = total**2 / np.maximum(spread, np.finfo(float).tiny)
    fit = isotonic_regression(frequency, weights=np.maximum(size, 1))
    merged = len(total) - len(fit.weights)
    variance = np.maximum(fit.x * (1 - fit.x), 1e-12)
    statistic = size @ ((frequency - fit.x) ** 2 / variance)
    return not merged or bool(chdtrc(merged, statistic) >= MONOTONE_LEVEL)


def thinned(count: int, most: int | None = None) -> Ints:
    """Choose evenly among `count` points of a curve, keeping both ends."""
    kept = min(count, LIMITS.curve_points, most or count)
    return np.rint(np.linspace(0, count - 1, kept)).astype(np.intp)


def _sums(place: Ints, values: Floats, count: int = 0) -> Floats:
    return np.asarray(np.bincount(place, values, count), dtype=np.float64)


def running(values: Floats) -> Floats:
    """Return the sums of the first 0, 1, 2, … values."""
    return np.cumulative_sum(values, include_initial=True)
