"""Rules for quantiles: a row `q` for each forecast, at ascending `levels`. Lower is better."""

from collections.abc import Iterable

import numpy as np

from baserate.scoring.arrays import Floats
from baserate.scoring.forecasts import LEVEL_DECIMALS, interval_levels

Levels = tuple[float, ...]

# Beyond this level, the pinball loss's two terms would cancel more than three digits.
_EXTREME = 1e-3
_LARGEST = np.finfo(np.float64).max


def pinball(q: Floats, y: Floats, levels: Levels) -> Floats:
    """Return the mean pinball loss over the levels.

    >>> pinball(np.array([[1.0, 4.0]]), np.array([3.0]), (0.25, 0.75)).tolist()
    [0.375]
    """
    tau = np.array(levels)
    # Faster than broadcasting, which would loop over rows as short as these.
    error = y.repeat(len(tau)).reshape(q.shape)
    np.subtract(q, error, out=error)
    if levels[0] >= _EXTREME and levels[-1] <= 1 - _EXTREME:
        # The loss is |e|/2 + (1/2 − τ)e, in fewer passes. An infinite quantile makes that NaN.
        with np.errstate(invalid="ignore"):
            tilt = error @ ((0.5 - tau) / len(tau))
            scores: Floats = tilt + np.abs(error, out=error) @ np.full(len(tau), 0.5 / len(tau))
        if (lost := np.isnan(scores)).any():
            scores[lost & ~np.isnan(error[:, 0])] = np.inf
    else:
        scores = (np.maximum(error, 0) @ (1 - tau) - np.minimum(error, 0) @ tau) / len(tau)
    return scores


def wis_parts(q: Floats, y: Floats, levels: Levels) -> Floats:
    """Return dispersion, overprediction and underprediction as columns that sum to the WIS.

    They are NaN unless the levels pair up into central intervals. The weighted interval score and
    its parts are from Bracher, Ray, Gneiting and Reich (2021), doi:10.1371/journal.pcbi.1008618.
    """
    if any(_mirror(low) != high for low, high in zip(levels, reversed(levels), strict=True)):
        return np.full((len(q), 3), np.nan)
    tau = np.array(levels)
    half = len(levels) // 2
    # The median is both a lower and an upper bound, at half weight.
    weight = np.where(tau == 0.5, 0.5, 1)
    lower, upper = slice(len(levels) - half), slice(half, None)
    parts = [
        _width(q[:, :half], q[:, ::-1][:, :half]) @ tau[:half],
        np.maximum(q[:, lower] - y[:, None], 0) @ weight[lower],
        np.maximum(y[:, None] - q[:, upper], 0) @ weight[upper],
    ]
    columns: Floats = np.stack(parts, axis=1) * (2 / len(levels))
    return columns


def central_interval(levels: Levels, level: float | None) -> tuple[int, int] | None:
    """Find the columns that bound a central interval, or the widest one if `level` is None."""
    if level is None:
        pairs = [(low, _mirror(low)) for low in levels if low < 0.5]
    else:
        pairs = [tuple(interval_levels(level).tolist())]
    for low, high in pairs:
        if low in levels and high in levels:
            return levels.index(low), levels.index(high)
    return None


def central_intervals(levels: Iterable[Levels]) -> list[float]:
    """Return the chance within each central interval that any of these sets holds, ascending."""
    lows = {low for each in levels for low in each if low < 0.5 and _mirror(low) in each}
    return sorted(round(1 - 2 * low, LEVEL_DECIMALS) for low in lows)


def interval_score(q: Floats, y: Floats, levels: Levels, level: float | None) -> Floats:
    """Return Winkler's score: the interval's width, plus 2/α times any miss."""
    columns = central_interval(levels, level)
    if columns is None:
        return np.full(len(q), np.nan)
    lower, upper = q[:, columns[0]], q[:, columns[1]]
    miss: Floats = np.maximum(lower - y, 0) + np.maximum(y - upper, 0)
    return _width(lower, upper) + miss / levels[columns[0]]


def covered(q: Floats, y: Floats, levels: Levels, level: float) -> Floats:
    """Return 1 where the central interval holds the outcome, ends included; NaN without it."""
    columns = central_interval(levels, level)
    if columns is None:
        return np.full(len(q), np.nan)
    return ((q[:, columns[0]] <= y) & (y <= q[:, columns[1]])).astype(np.float64)


def _width(lower: Floats, upper: Floats) -> Floats:
    # Both of a distribution's quantiles can overflow, and infinity less infinity is NaN.
    return upper - np.clip(lower, -_LARGEST, _LARGEST)


def _mirror(level: float) -> float:
    return round(1 - level, LEVEL_DECIMALS)
