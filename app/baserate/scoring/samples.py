"""Rules for samples: an ascending row `x` for each forecast. Lower is better."""

from collections.abc import Sequence

import numpy as np

from baserate.scoring.arrays import Floats, Ints
from baserate.scoring.forecasts import LEVEL_DECIMALS


def crps(x: Floats, y: Floats, *, fair: bool = False) -> Floats:
    """Return E|X − y| − E|X − X'|/2, in time linear in the samples since they are sorted.

    The fair CRPS of Ferro (2014), doi:10.1002/qj.2270, leaves out the pairs of a sample with
    itself, so one sample gives NaN.

    >>> crps(np.array([[3.0, 9.0]]), np.array([4.0])).tolist()
    [1.5]
    """
    n = x.shape[1]
    if fair and n == 1:
        return np.full(len(x), np.nan)
    # Measured from the outcome, a large common offset costs no digits.
    error = x - y[:, None]
    within = spread(error, fair=fair)
    distance = np.abs(error, out=error) @ np.full(n, 1 / n)
    scores: Floats = np.maximum(distance - within, 0)
    return scores


def spread(x: Floats, *, fair: bool = False) -> Floats:
    """Return E|X − X'|/2."""
    n = x.shape[1]
    halves: Floats = x @ ((2 * np.arange(n) - n + 1) / (n * (n - fair)))
    return halves


def quantile_positions(n: int, levels: Sequence[float]) -> Ints:
    """Return which of n sorted samples are the inverse of their empirical CDF at these levels.

    It works in whole numbers, since in floating point 0.07 × 100 is more than 7.
    """
    unit = 10**LEVEL_DECIMALS
    positions: Ints = (np.rint(np.array(levels) * unit).astype(np.int64) * n - 1) // unit
    return positions
