"""The families on the counts 0, 1, 2, ...: Poisson and negative binomial.

Nothing here sums over the support, so the cost does not grow with the mean.
"""

import numpy as np
from scipy import special

from baserate.scoring.arrays import Floats
from baserate.scoring.distributions.family import Formula, family
from baserate.scoring.distributions.search import first_reaching
from baserate.scoring.distributions.special import (
    TINY,
    beta_cdf,
    either,
    gamma_cdf,
    gamma_quantile,
    log_beta_kernel,
    log_gamma_kernel,
)


def _on_counts(y: Floats, at_zero: Floats, above_zero: Floats) -> Floats:
    """Return a log score, which is infinite unless y is a count."""
    return np.select([y == 0, (y > 0) & (y == np.floor(y))], [at_zero, above_zero], np.inf)


def _quantile(
    cdf: Formula, log: Formula, level: Floats, theta: Floats, mean: Floats, *more: Floats
) -> Floats:
    """Find the quantile of a count whose variance is mean (1 + theta)."""
    # The guess is from the shifted gamma with the same mean, variance and skewness.
    scale, shift = theta + 0.5, -mean / (1 + 2 * theta)
    guess = np.rint(shift + scale * gamma_quantile(level, (mean - shift) / scale))
    # Cantelli's and Markov's inequalities bracket the search.
    sd, odds = np.sqrt(mean) * np.sqrt(1 + theta), np.sqrt(level / (1 - level))
    low = np.floor(np.maximum(mean - sd / odds, 0))
    high = np.ceil(np.minimum(mean + sd * odds, mean / (1 - level)))
    # A CDF that equals the level must count as reaching it, whichever way it was rounded.
    level = level * (1 - 4e-15)
    return first_reaching(cdf, log, level, guess, (low, high), mean, *more, whole=True)


def _poisson_cdf(y: Floats, mean: Floats) -> Floats:
    k = np.floor(np.maximum(y, 0))
    return np.where(y < 0, 0, gamma_cdf(k + 1, mean, mean - k - 1, upper=True))


def _poisson_log(y: Floats, mean: Floats) -> Floats:
    return _on_counts(y, mean, np.log(y) - log_gamma_kernel(y, mean - y, np.log(mean)))


def _poisson_crps(y: Floats, mean: Floats) -> Floats:
    inside = np.maximum(y, 0)
    scores = either(mean < 0.01, _skewed_poisson_crps, _centred_poisson_crps, inside, mean)
    return scores + (inside - y)


def _centred_poisson_crps(y: Floats, mean: Floats) -> Floats:
    mass: Floats = np.exp(-_poisson_log(np.floor(y), mean))
    half_spread: Floats = special.i0e(2 * mean) + special.i1e(2 * mean)
    return (y - mean) * (2 * _poisson_cdf(y, mean) - 1) + mean * (2 * mass - half_spread)


def _skewed_poisson_crps(y: Floats, mean: Floats) -> Floats:
    lesser_of_two: Floats = np.square(special.pdtrc(np.arange(4), mean[..., None])).sum(axis=-1)
    mean_below = mean * _poisson_cdf(np.floor(y) - 1, mean)
    return y * (2 * _poisson_cdf(y, mean) - 1) - 2 * mean_below + lesser_of_two


POISSON = family(
    ("mean",),
    positive=("mean",),
    discrete=True,
    crps=_poisson_crps,
    log=_poisson_log,
    cdf=_poisson_cdf,
    quantile=lambda level, mean: _quantile(_poisson_cdf, _poisson_log, level, np.zeros(()), mean),
    quantile_cost=8,
    mean=lambda mean: mean,
    variance=lambda mean: mean,
)


def _log1p_ratio(top: Floats, bottom: Floats) -> Floats:
    """Return ln(1 + top/bottom), also where the ratio overflows."""
    return np.where(np.isinf(top / bottom), np.log(top) - np.log(bottom), np.log1p(top / bottom))


def _negative_binomial_cdf(y: Floats, mean: Floats, size: Floats, *, extra: int = 0) -> Floats:
    """Return P(X ≤ y), with the size raised by `extra` at the same chance of success."""
    k = np.floor(np.maximum(y, 0))
    p, q = np.maximum(size / (size + mean), TINY), mean / (size + mean)
    return np.where(y < 0, 0, beta_cdf(size + extra, k + 1, p, q, p * (k - mean + 1) - extra * q))


def _negative_binomial_log(y: Floats, mean: Floats, size: Floats) -> Floats:
    log_p, log_q = -_log1p_ratio(mean, size), -_log1p_ratio(size, mean)
    gap = size / (size + mean) * (y - mean)
    at_zero = np.where(mean / size < TINY, mean, -size * log_p)
    return _on_counts(y, at_zero, np.log(y) - log_beta_kernel(size, y, gap, log_p, log_q))


def _negative_binomial_crps(y: Floats, mean: Floats, size: Floats) -> Floats:
    inside = np.maximum(y, 0)
    skewed = np.minimum(mean, size) < 1
    scores = either(
        skewed, _skewed_negative_binomial_crps, _centred_negative_binomial_crps, inside, mean, size
    )
    return np.maximum(scores, 0) + (inside - y)


def _centred_negative_binomial_crps(y: Floats, mean: Floats, size: Floats) -> Floats:
    k = np.floor(y)
    shortfall = (1 + k / size) * np.exp(-_negative_binomial_log(k, mean, size))
    half_spread = _spread_integral(np.exp, mean, size)
    below = _negative_binomial_cdf(y, mean, size)
    return (y - mean) * (2 * below - 1) + mean * (2 * shortfall - half_spread)


def _skewed_negative_binomial_crps(y: Floats, mean: Floats, size: Floats) -> Floats:
    share_below = _negative_binomial_cdf(np.floor(y) - 1, mean, size, extra=1)
    share_of_lesser = -_spread_integral(np.expm1, mean, size)
    below = _negative_binomial_cdf(y, mean, size)
    return y * (2 * below - 1) + mean * (share_of_lesser - 2 * share_below)


_STEPS = np.arange(-60, 61) / 16
_NODES, _WEIGHTS = 2 * np.sinh(_STEPS), 2 * np.cosh(_STEPS) / 16


def _spread_integral(exp: Formula, mean: Floats, size: Floats) -> Floats:
    """Return E|X − X'|/(2 mean) with `np.exp`, and that less 1 with `np.expm1`.

    With θ = mean/size and c = 4θ(1 + θ), it is (1 + θ) ₂F₁(size + 1, ½; 2; −c). SciPy's `hyp2f1`
    fails at large sizes, so this takes Euler's integral for it,

        (1 + θ) (4/π) ∫ cos²t (1 + c sin²t)^−(size + 1) dt  from 0 to π/2,

    by the trapezoid rule in ln tan t, with the nodes centred on the integrand's one peak.
    """
    # Outside these bounds the result no longer depends on θ, but only on the size or the mean.
    theta = np.minimum(mean / size, 1e100)
    size = np.where(theta < 1e-100, mean * 1e100, size)
    theta = np.maximum(theta, 1e-100)
    c = 4 * theta * (1 + theta)
    peak = 1 / np.sqrt(1 + c * (size + 1))
    total = np.zeros(c.shape)
    for node, weight in zip(np.exp(_NODES), _WEIGHTS, strict=True):
        tan = peak * node
        cos2 = 1 / (1 + tan * tan)
        rise = c * tan * tan * cos2
        total += weight * tan * cos2 * cos2 / (1 + rise) * (1 + theta) * exp(-size * np.log1p(rise))
    return total * (4 / np.pi)


def _negative_binomial_quantile(level: Floats, mean: Floats, size: Floats) -> Floats:
    return _quantile(_negative_binomial_cdf, _negative_binomial_log, level, mean / size, mean, size)


NEGATIVE_BINOMIAL = family(
    ("mean", "size"),
    positive=("mean", "size"),
    discrete=True,
    crps=_negative_binomial_crps,
    log=_negative_binomial_log,
    cdf=_negative_binomial_cdf,
    quantile=_negative_binomial_quantile,
    quantile_cost=8,
    mean=lambda mean, size: mean,
    variance=lambda mean, size: mean + np.square(mean / np.sqrt(size)),
)
