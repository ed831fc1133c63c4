"""Gamma and beta functions that stay accurate for arguments of any size.

Densities are written as Stirling's error plus a deviance, since a difference of log-gammas loses
as many digits as its arguments have. A `gap` is the distance from the centre, which the caller can
often compute without cancellation.
"""

from collections.abc import Callable

import numpy as np
from numpy.polynomial.polynomial import polyval
from numpy.typing import ArrayLike
from scipy import special

from baserate.scoring.arrays import Bools, Floats

Branch = Callable[..., ArrayLike]

LOG_ROOT_2PI = float(np.log(2 * np.pi)) / 2
ROOT_PI = float(np.sqrt(np.pi))
TINY = float(np.finfo(np.float64).tiny)
# From this shape on, SciPy's series stop before they converge, and an expansion about the normal
# distribution is good to 1e-9.
NEAR_NORMAL = 5e5
# A beta distribution with one shape this large, and the other not near normal, is a gamma.
NEAR_GAMMA = 1e25


def either(condition: Bools, then: Branch, otherwise: Branch, *arguments: Floats) -> Floats:
    """Choose as `np.where` does, but give each formula only the elements that it is for."""
    if not condition.any():
        return np.asarray(otherwise(*arguments))
    if condition.all():
        return np.asarray(then(*arguments))
    chosen, *arrays = np.broadcast_arrays(condition, *arguments)
    result = np.empty(chosen.shape)
    result[chosen] = then(*(array[chosen] for array in arrays))
    result[~chosen] = otherwise(*(array[~chosen] for array in arrays))
    return result


def log_half_step(x: Floats) -> Floats:
    """Return ln(Γ(x + ½)/Γ(x))."""
    large = x * np.log1p(0.5 / x) - 0.5 + np.log(x) / 2 + _stirling(x + 0.5) - _stirling(x)
    return np.where(x < 15, special.gammaln(x + 0.5) - special.gammaln(x + 1) + np.log(x), large)


def half_step_rise(x: Floats, step: Floats) -> Floats:
    """Return how much ln(Γ(x + 1)/Γ(x + ½)) rises from x to x + step, however small the step."""
    nodes = [x + step * (0.5 + side / np.sqrt(12)) for side in (-1, 1)]
    slope = sum(special.digamma(node + 1) - special.digamma(node + 0.5) for node in nodes) / 2
    difference = log_half_step(x + step + 0.5) - log_half_step(x + 0.5)
    return np.where(step < 1e-3, slope * step, difference)


def log_gamma_kernel(a: Floats, gap: Floats, log_x: Floats) -> Floats:
    """Return ln(xᵃ e⁻ˣ/Γ(a)), where gap = x − a."""
    log_a = np.log(a)
    return log_a / 2 - LOG_ROOT_2PI - _stirling(a) - _deviance(a, gap, log_x - log_a)


def log_beta_kernel(a: Floats, b: Floats, gap: Floats, log_x: Floats, log_rest: Floats) -> Floats:
    """Return ln(xᵃ restᵇ/B(a, b)), where rest = 1 − x and gap = (a + b)x − a."""
    log_n = np.log(a + b)
    first = log_gamma_kernel(a, gap, log_x + log_n)
    second = log_gamma_kernel(b, -gap, log_rest + log_n)
    return first + second - (log_n / 2 - LOG_ROOT_2PI - _stirling(a + b))


def gamma_cdf(a: Floats, x: Floats, gap: Floats, *, upper: bool = False) -> Floats:
    """Return P(X ≤ x), or P(X > x), for a gamma of shape a and rate 1. gap = x − a."""
    sign, exact = (-1, special.gammaincc) if upper else (1, _gammainc)
    return either(
        a > NEAR_NORMAL,
        lambda a, x, gap: _near_normal_cdf(sign * gap / np.sqrt(a), sign * 2 / np.sqrt(a), 6 / a),
        lambda a, x, gap: np.clip(exact(np.maximum(a, 1e-300), x), 0, 1),
        a,
        x,
        gap,
    )


def _gammainc(a: Floats, x: Floats) -> Floats:
    # Under a tiny shape the CDF is next to 1, where SciPy's series is out by several roundings.
    return either(a < 1e-4, lambda a, x: 1 - special.gammaincc(a, x), special.gammainc, a, x)


def gamma_quantile(level: Floats, a: Floats) -> Floats:
    return either(
        a > NEAR_NORMAL,
        lambda level, a: a + np.sqrt(a) * near_normal_quantile(level, 2 / np.sqrt(a), 6 / a),
        lambda level, a: special.gammaincinv(np.maximum(a, 1e-300), level),
        level,
        a,
    )


def beta_cdf(a: Floats, b: Floats, x: Floats, rest: Floats, gap: Floats) -> Floats:
    """Return P(X ≤ x) for a beta, where rest = 1 − x and gap = (a + b)x − a."""

    def near_normal(a: Floats, b: Floats, x: Floats, rest: Floats, gap: Floats) -> Floats:
        sd, skew, kurtosis = beta_shape(a, b)
        return _near_normal_cdf(gap / (a + b) / sd, skew, kurtosis)

    def near_gamma(a: Floats, b: Floats, x: Floats, rest: Floats, gap: Floats) -> Floats:
        shape = np.minimum(a, b)
        below = gamma_cdf(shape, b * x / rest, gap)
        return np.where(a < b, below, gamma_cdf(shape, a * rest / x, -gap, upper=True))

    def exact(a: Floats, b: Floats, x: Floats, rest: Floats, gap: Floats) -> Floats:
        # Next to 1, x may have lost digits that `rest` still has.
        cdf = either(
            (rest < 1e-3) & (rest != 1 - x),
            lambda a, b, x, rest: _betaincc(b, a, rest),
            lambda a, b, x, rest: _betainc(a, b, x),
            a,
            b,
            x,
            rest,
        )
        # Two tiny shapes leave all the mass at the ends, and SciPy's product of them underflows.
        return np.where((a + b < 1e-20) & (x > 0) & (rest > 0), b / (a + b), cdf)

    def skewed(a: Floats, b: Floats, *point: Floats) -> Floats:
        return either(np.maximum(a, b) > NEAR_GAMMA, near_gamma, exact, a, b, *point)

    return either(np.minimum(a, b) > NEAR_NORMAL, near_normal, skewed, a, b, x, rest, gap)


def _betainc(a: Floats, b: Floats, x: Floats) -> Floats:
    # For whole shapes SciPy raises a rounded 1 − x to the power b, so step off a whole a.
    a = np.where(b > 1e4, np.nextafter(a, np.inf), a)
    return np.asarray(special.betainc(a, b, x), dtype=np.float64)


def _betaincc(a: Floats, b: Floats, x: Floats) -> Floats:
    # SciPy's own complement is ten times slower, so it serves only where subtracting loses digits.
    above = 1 - _betainc(a, b, x)
    return either(
        above < 1e-3, lambda _, *point: special.betaincc(*point), lambda p, *_: p, above, a, b, x
    )


def beta_shape(a: Floats, b: Floats) -> tuple[Floats, Floats, Floats]:
    """Return a beta's standard deviation, skewness and excess kurtosis."""
    n = a + b
    sd = np.sqrt((a / n) * (b / n) / (n + 1))
    skew = 2 * (b - a) / n / ((n + 2) * sd)
    return sd, skew, (1.5 * skew**2 * (n + 2) - 6) / (n + 3)


def _near_normal_cdf(z: Floats, skew: Floats, kurtosis: Floats) -> Floats:
    """Return the CDF at z standard deviations, by the inverse Cornish–Fisher expansion."""
    z = np.clip(z, -50, 50)
    second = skew**2 * (4 * z**3 - 7 * z) / 36 - kurtosis * (z**3 - 3 * z) / 24
    return special.ndtr(z - skew * (z**2 - 1) / 6 + second)


def near_normal_quantile(level: Floats, skew: Floats, kurtosis: Floats) -> Floats:
    """Return a quantile in standard deviations, by the Cornish–Fisher expansion."""
    z = special.ndtri(level)
    second = kurtosis * (z**3 - 3 * z) / 24 - skew**2 * (2 * z**3 - 5 * z) / 36
    return z + skew * (z**2 - 1) / 6 + second


def _stirling(x: Floats) -> Floats:
    """Return ln Γ(x + 1) less Stirling's approximation to it."""
    series = polyval(1 / x**2, [1 / 12, -1 / 360, 1 / 1260, -1 / 1680, 1 / 1188]) / x
    direct = special.gammaln(x + 1) - (x + 0.5) * np.log(x) + x - LOG_ROOT_2PI
    return np.where(x < 15, direct, series)


def _deviance(a: Floats, gap: Floats, log_ratio: Floats) -> Floats:
    """Return x − a − a ln(x/a), given gap = x − a and ln(x/a)."""
    v = gap / (2 * a + gap)
    series = gap * v - 2 * a * v**3 * polyval(v * v, 1 / np.arange(3, 25, 2))
    return np.where(np.abs(v) < 0.2, series, gap - a * log_ratio)
