"""Quantiles without a closed form, found from a guess on whole arrays.

A CDF can cost as much as a hundred other operations, so a good guess is accepted after one call.
"""

import numpy as np

from baserate.scoring.arrays import Floats
from baserate.scoring.distributions.family import Formula

_PRECISION = 4e-13
# After a Newton step this short, the remaining relative error is about its square.
_SHORT = 1e-7
_NEWTON_TRIALS = 6


def first_reaching(
    cdf: Formula,
    log: Formula,
    level: Floats,
    guess: Floats,
    bounds: tuple[Floats, Floats],
    *parameters: Floats,
    whole: bool = False,
) -> Floats:
    """Return the least x ≥ 0 within the bounds with cdf(x, *parameters) ≥ level, to 12 digits.

    `log` is the log score. The first trials follow Newton's method. After that: doubles that are
    not negative have the order of their bits, so halving the range of bits ends within 64 trials.
    With `whole`, the bounds and the result are whole numbers.
    """
    arrays = np.broadcast_arrays(level, guess, *bounds, *parameters)
    level, guess, low, high, *flat = (array.flatten() for array in arrays)
    found, top = _within(guess, low, high), high.copy()
    rows, trials = np.flatnonzero(low < high), 0
    while len(rows):
        start, end, own = low[rows], high[rows], [parameter[rows] for parameter in flat]
        middle = (start.view(np.int64) // 2 + end.view(np.int64) // 2).view(np.float64)
        trial = found[rows] if trials < _NEWTON_TRIALS else middle
        trial = np.clip(trial, start, np.nextafter(end, 0))
        trial = np.floor(trial) if whole else trial
        surplus, density = cdf(trial, *own) - level[rows], np.exp(-log(trial, *own))
        step, after = surplus / density, np.nextafter(trial, np.inf)
        low[rows] = start = np.where(surplus >= 0, start, np.ceil(after) if whole else after)
        high[rows] = end = np.where(surplus >= 0, trial, end)
        found[rows] = _within(trial - (np.floor(step) if whole else step), start, end)

        settled = np.abs(step) < _PRECISION * trial
        if whole:
            # Without the trial's own probability, the CDF is clearly short of the level.
            settled |= (surplus >= 0) & (surplus < density * (1 - _SHORT) - 1e-15)
        else:
            settled |= np.abs(surplus) <= _SHORT * np.minimum(level[rows], 1 - level[rows])
            # Next to a pole of the density, a step is short even when it is far from enough.
            settled &= np.abs(step) < _SHORT * np.minimum(trial, top[rows] - trial)
        # Where the CDF is this flat, its rounding hides any better answer.
        settled |= np.abs(surplus) + whole * density < 3e-16 * level[rows]
        rows, trials = rows[~settled & (end - start > _PRECISION * end)], trials + 1
    # `abs` turns a guess of −0 into 0.
    return np.abs(found).reshape(arrays[0].shape)


def _within(x: Floats, low: Floats, high: Floats) -> Floats:
    """Clip, and turn NaN into `low`."""
    return np.fmin(np.fmax(x, low), high)
