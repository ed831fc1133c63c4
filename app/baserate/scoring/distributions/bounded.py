"""The families on an interval: beta and uniform."""

import numpy as np
from scipy import special

from baserate.scoring.arrays import Floats
from baserate.scoring.distributions.family import family
from baserate.scoring.distributions.search import first_reaching
from baserate.scoring.distributions.special import (
    ROOT_PI,
    TINY,
    beta_cdf,
    beta_shape,
    either,
    gamma_quantile,
    half_step_rise,
    log_beta_kernel,
    log_half_step,
    near_normal_quantile,
)


def _beta_cdf(y: Floats, a: Floats, b: Floats) -> Floats:
    x = np.clip(y, 0, 1)
    return beta_cdf(a, b, x, 1 - x, x * b - (1 - x) * a)


def _beta_crps(y: Floats, a: Floats, b: Floats) -> Floats:
    inside: Floats = np.clip(y, 0, 1)
    # Mirrored where need be, so that the mass lies towards 0.
    x, rest = np.where(a <= b, inside, 1 - inside), np.where(a <= b, 1 - inside, inside)
    a, b = np.minimum(a, b), np.maximum(a, b)
    scores = either(a < 1, _skewed_beta_crps, _centred_beta_crps, x, rest, a, b)
    return np.maximum(scores, 0) + np.abs(y - inside)


def _centred_beta_crps(x: Floats, rest: Floats, a: Floats, b: Floats) -> Floats:
    gap = x * b - rest * a
    shortfall = np.exp(log_beta_kernel(a, b, gap, np.log(x), np.log(rest)))
    half_spread = np.exp(log_half_step(a) + log_half_step(b) - log_half_step(a + b)) / ROOT_PI
    unscaled: Floats = gap * (2 * beta_cdf(a, b, x, rest, gap) - 1) + 2 * shortfall - half_spread
    return unscaled / (a + b)


def _skewed_beta_crps(x: Floats, rest: Floats, a: Floats, b: Floats) -> Floats:
    gap = x * b - rest * a
    share_below = beta_cdf(a + 1, b, x, rest, gap - rest)
    log_spread = half_step_rise(b, a) - half_step_rise(np.zeros(()), a) - np.log1p(a / b)
    shares = -np.expm1(log_spread) - 2 * share_below
    scores: Floats = x * (2 * beta_cdf(a, b, x, rest, gap) - 1) + a / (a + b) * shares
    return scores


def _beta_log(y: Floats, a: Floats, b: Floats) -> Floats:
    log_y, log_rest = np.log(y), np.log1p(-y)
    inside: Floats = log_y + log_rest - log_beta_kernel(a, b, y * b - (1 - y) * a, log_y, log_rest)
    at_zero = -np.log(b) - special.xlogy(a - 1, 0)
    at_one = -np.log(a) - special.xlogy(b - 1, 0)
    return np.select([(y > 0) & (y < 1), y == 0, y == 1], [inside, at_zero, at_one], np.inf)


def _beta_quantile(level: Floats, a: Floats, b: Floats) -> Floats:
    def skewed(a: Floats, b: Floats, level: Floats) -> Floats:
        return either(np.maximum(a, b) > 1e5, _large_beta_guess, special.betaincinv, a, b, level)

    # With a large shape, SciPy's inverse is slow, and can be far out.
    guess = either(np.minimum(a, b) > 100, _near_normal_beta_guess, skewed, a, b, level)
    # Under a tiny shape, most quantiles are nearer to an end than any double is.
    at_zero = level <= _beta_cdf(np.array(TINY), a, b)
    at_one = level > _beta_cdf(np.nextafter(np.ones(()), 0), a, b)
    bounds = np.select([at_zero, at_one], [0, 1], TINY), np.where(at_zero, 0.0, 1.0)
    return first_reaching(_beta_cdf, _beta_log, level, guess, bounds, a, b)


def _near_normal_beta_guess(a: Floats, b: Floats, level: Floats) -> Floats:
    sd, skew, kurtosis = beta_shape(a, b)
    guess: Floats = a / (a + b) + sd * near_normal_quantile(level, skew, kurtosis)
    return guess


def _large_beta_guess(a: Floats, b: Floats, level: Floats) -> Floats:
    """Guess from −ln(1 − X), which tends to a gamma as b grows; or likewise from −ln X."""
    small, large = np.minimum(a, b), np.maximum(a, b)
    x = gamma_quantile(np.where(a < b, level, 1 - level), small) / (large + (small - 1) / 2)
    guess: Floats = np.where(a < b, -np.expm1(-x), np.exp(-x))
    return guess


BETA = family(
    ("a", "b"),
    positive=("a", "b"),
    crps=_beta_crps,
    log=_beta_log,
    cdf=_beta_cdf,
    quantile=_beta_quantile,
    quantile_cost=8,
    mean=lambda a, b: a / (a + b),
    variance=lambda a, b: a / (a + b) * (b / (a + b)) / (a + b + 1),
)


def _uniform_cdf(y: Floats, lower: Floats, upper: Floats) -> Floats:
    return np.clip((y - lower) / (upper - lower), 0, 1)


def _uniform_crps(y: Floats, lower: Floats, upper: Floats) -> Floats:
    share = _uniform_cdf(y, lower, upper)
    return np.abs(y - np.clip(y, lower, upper)) + (upper - lower) * (1 / 3 - share * (1 - share))


def _uniform_log(y: Floats, lower: Floats, upper: Floats) -> Floats:
    return np.where((lower <= y) & (y <= upper), np.log(upper - lower), np.inf)


UNIFORM = family(
    ("lower", "upper"),
    positive=(),
    crps=_uniform_crps,
    log=_uniform_log,
    cdf=_uniform_cdf,
    quantile=lambda level, lower, upper: lower + level * (upper - lower),
    mean=lambda lower, upper: (lower + upper) / 2,
    variance=lambda lower, upper: np.square(upper - lower) / 12,
)
