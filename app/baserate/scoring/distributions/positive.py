"""The families on the positive numbers: lognormal, gamma and exponential."""

import numpy as np
from scipy import special

from baserate.scoring.arrays import Floats
from baserate.scoring.distributions.family import family
from baserate.scoring.distributions.special import (
    LOG_ROOT_2PI,
    ROOT_PI,
    TINY,
    either,
    gamma_cdf,
    gamma_quantile,
    half_step_rise,
    log_gamma_kernel,
    log_half_step,
)


def _lognormal_z(y: Floats, meanlog: Floats, sdlog: Floats) -> Floats:
    return (np.log(np.maximum(y, 0)) - meanlog) / sdlog


def _lognormal_crps(y: Floats, meanlog: Floats, sdlog: Floats) -> Floats:
    scores = either(sdlog < 1e-3, _narrow_lognormal_crps, _wide_lognormal_crps, y, meanlog, sdlog)
    return np.maximum(scores, 0)


def _narrow_lognormal_crps(y: Floats, meanlog: Floats, sdlog: Floats) -> Floats:
    z = _lognormal_z(y, meanlog, sdlog)
    mean = np.exp(meanlog + sdlog**2 / 2)
    log_ratio = np.log(y) - meanlog - sdlog**2 / 2
    error = np.where(np.abs(log_ratio) < 1, mean * np.expm1(log_ratio), y - mean)
    # Φ(z) − Φ(z − sdlog), from the density at the middle of that short step.
    square = np.minimum(np.square(z - sdlog / 2), 1e4)
    step = sdlog * np.exp(-square / 2 - LOG_ROOT_2PI) * (1 + sdlog**2 * (square - 1) / 24)
    scores = error * special.erf(z / np.sqrt(2)) + mean * (2 * step - special.erf(sdlog / 2))
    return np.where(np.isinf(mean), np.inf, scores)


def _wide_lognormal_crps(y: Floats, meanlog: Floats, sdlog: Floats) -> Floats:
    # The mean can overflow where the score does not, so `erfcx` folds it into each normal tail.
    z = _lognormal_z(y, meanlog, sdlog)
    mean_below = np.where(
        z < sdlog,
        y * np.exp(-z * z / 2) * special.erfcx((sdlog - z) / np.sqrt(2)) / 2,
        np.exp(meanlog + sdlog**2 / 2) * special.ndtr(z - sdlog),
    )
    lesser_of_two = np.exp(meanlog + sdlog**2 / 4 + np.log(special.erfcx(sdlog / 2)))
    scores: Floats = y * special.erf(z / np.sqrt(2)) - 2 * mean_below + lesser_of_two
    return scores


def _lognormal_log(y: Floats, meanlog: Floats, sdlog: Floats) -> Floats:
    z = _lognormal_z(y, meanlog, sdlog)
    return np.where(y > 0, z * z / 2 + np.log(y) + np.log(sdlog) + LOG_ROOT_2PI, np.inf)


def _lognormal_variance(meanlog: Floats, sdlog: Floats) -> Floats:
    return np.exp(2 * (meanlog + sdlog**2 + np.log(sdlog)) + np.log(special.exprel(-(sdlog**2))))


LOGNORMAL = family(
    ("meanlog", "sdlog"),
    positive=("sdlog",),
    crps=_lognormal_crps,
    log=_lognormal_log,
    cdf=lambda y, meanlog, sdlog: special.ndtr(_lognormal_z(y, meanlog, sdlog)),
    quantile=lambda level, meanlog, sdlog: np.exp(meanlog + sdlog * special.ndtri(level)),
    mean=lambda meanlog, sdlog: np.exp(meanlog + sdlog**2 / 2),
    variance=_lognormal_variance,
)


def _gamma_cdf(y: Floats, shape: Floats, rate: Floats) -> Floats:
    x = np.maximum(y, 0) * rate
    # Under a tiny shape, much of the probability lies where x underflows.
    start = np.exp(shape * (np.log(y) + np.log(rate)) - special.gammaln(shape + 1))
    return np.where((y > 0) & (x < TINY), np.minimum(start, 1), gamma_cdf(shape, x, x - shape))


def _gamma_quantile(level: Floats, shape: Floats, rate: Floats) -> Floats:
    x = gamma_quantile(level, shape)
    start = np.exp((np.log(level) + special.gammaln(shape + 1)) / shape - np.log(rate))
    return np.where(x < TINY, start, x / rate)


def _gamma_crps(y: Floats, shape: Floats, rate: Floats) -> Floats:
    inside = np.maximum(y, 0)
    scores = either(shape < 1, _skewed_gamma_crps, _centred_gamma_crps, inside, shape, rate)
    return np.maximum(scores, 0) + (inside - y)


def _centred_gamma_crps(y: Floats, shape: Floats, rate: Floats) -> Floats:
    gap = y * rate - shape
    shortfall = np.exp(log_gamma_kernel(shape, gap, np.log(y) + np.log(rate)))
    half_spread = np.exp(log_half_step(shape)) / ROOT_PI
    unscaled: Floats = gap * (2 * _gamma_cdf(y, shape, rate) - 1) + 2 * shortfall - half_spread
    return unscaled / rate


def _skewed_gamma_crps(y: Floats, shape: Floats, rate: Floats) -> Floats:
    share_below = special.gammainc(shape + 1, y * rate)
    share_of_lesser = -np.expm1(-half_step_rise(np.zeros(()), shape))
    rest: Floats = (share_of_lesser - 2 * share_below) / np.sqrt(rate) * (shape / np.sqrt(rate))
    return y * (2 * _gamma_cdf(y, shape, rate) - 1) + rest


def _gamma_log(y: Floats, shape: Floats, rate: Floats) -> Floats:
    inside = np.log(y) - log_gamma_kernel(shape, y * rate - shape, np.log(y) + np.log(rate))
    at_zero = -np.log(rate) - special.xlogy(shape - 1, 0)
    return np.select([y > 0, y == 0], [inside, at_zero], np.inf)


GAMMA = family(
    ("shape", "rate"),
    positive=("shape", "rate"),
    crps=_gamma_crps,
    log=_gamma_log,
    cdf=_gamma_cdf,
    quantile=_gamma_quantile,
    quantile_cost=8,
    mean=lambda shape, rate: shape / rate,
    variance=lambda shape, rate: shape / rate / rate,
)


def _exponential_cdf(y: Floats, rate: Floats) -> Floats:
    return 0.0 - np.expm1(-rate * np.maximum(y, 0))


EXPONENTIAL = family(
    ("rate",),
    positive=("rate",),
    crps=lambda y, rate: np.abs(y) + (0.5 - 2 * _exponential_cdf(y, rate)) / rate,
    log=lambda y, rate: np.where(y >= 0, rate * y - np.log(rate), np.inf),
    cdf=_exponential_cdf,
    quantile=lambda level, rate: -np.log1p(-level) / rate,
    mean=lambda rate: 1 / rate,
    variance=lambda rate: 1 / rate / rate,
)
