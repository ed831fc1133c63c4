"""The closed forms where doubles run out, against textbook formulas in mpmath at 80 digits."""

import mpmath
import numpy as np
import pytest

from baserate.scoring.distributions import FAMILIES

mp = mpmath.mp.clone()
mp.dps = 80
HALF = mp.mpf(1) / 2


def beta_cdf(a, b, x):
    """The incomplete beta function, by its continued fraction (DLMF 8.17.22)."""
    if x <= 0:
        return mp.zero
    if x > (a + 1) / (a + b + 2):
        return 1 - beta_cdf(b, a, 1 - x)
    value, c, d, n = mp.one, mp.one, mp.zero, 0
    while abs(c * d - 1) > 1e-45:
        n += 1
        m = n // 2
        term = (-(a + m) * (a + b + m) if n % 2 else m * (b - m)) * x / ((a + n - 1) * (a + n))
        c, d = 1 + term / c, 1 / (1 + term * d)
        value *= c * d
    return x**a * (1 - x) ** b / (a * mp.beta(a, b) * value)


def gamma_cdf(a, x):
    return x**a * mp.exp(-x) / mp.gamma(a + 1) * mp.hyp1f1(1, a + 1, x, maxterms=10**7)


# Each returns the CRPS, the density or probability, and the CDF.
def normal(y, mean, sd):
    z = (y - mean) / sd
    crps = sd * (z * (2 * mp.ncdf(z) - 1) + 2 * mp.npdf(z) - 1 / mp.sqrt(mp.pi))
    return crps, mp.npdf(z) / sd, mp.ncdf(z)


def logistic(y, location, scale):
    z = (y - location) / scale
    cdf = 1 / (1 + mp.exp(-z))
    return scale * (z - 2 * mp.log(cdf) - 1), mp.exp(-z) * cdf**2 / scale, cdf


def student_t(y, df, location, scale):
    z = (y - location) / scale
    tail = beta_cdf(df / 2, HALF, df / (df + z * z)) / 2
    density = (1 + z * z / df) ** (-(df + 1) / 2) / (mp.sqrt(df) * mp.beta(HALF, df / 2))
    spread = mp.sqrt(df) * mp.beta(HALF, df - HALF) / mp.beta(HALF, df / 2) ** 2
    crps = abs(z) * (1 - 2 * tail) + 2 * (density * (df + z * z) - spread) / (df - 1)
    return scale * crps, density / scale, tail if z < 0 else 1 - tail


def lognormal(y, meanlog, sdlog):
    z = (mp.log(y) - meanlog) / sdlog
    mean = mp.exp(meanlog + sdlog**2 / 2)
    crps = y * (2 * mp.ncdf(z) - 1) - 2 * mean * (mp.ncdf(z - sdlog) - mp.ncdf(-sdlog / mp.sqrt(2)))
    return crps, mp.npdf(z) / (y * sdlog), mp.ncdf(z)


def gamma(y, shape, rate):
    x = y * rate
    cdf = gamma_cdf(shape, x)
    crps = x * (2 * cdf - 1) - shape * (2 * gamma_cdf(shape + 1, x) - 1) - 1 / mp.beta(HALF, shape)
    return crps / rate, x**shape * mp.exp(-x) / (y * mp.gamma(shape)), cdf


def beta(y, a, b):
    cdf = beta_cdf(a, b, y)
    spread = 2 * mp.beta(2 * a, 2 * b) / (a * mp.beta(a, b) ** 2)
    crps = y * (2 * cdf - 1) + a / (a + b) * (1 - 2 * beta_cdf(a + 1, b, y) - spread)
    return crps, y ** (a - 1) * (1 - y) ** (b - 1) / mp.beta(a, b), cdf


def poisson(y, mean):
    mass, cdf = mean**y * mp.exp(-mean) / mp.factorial(y), 1 - gamma_cdf(y + 1, mean)
    spread = mp.exp(-2 * mean) * (mp.besseli(0, 2 * mean) + mp.besseli(1, 2 * mean))
    return (y - mean) * (2 * cdf - 1) + mean * (2 * mass - spread), mass, cdf


def negative_binomial(y, mean, size):
    p = size / (size + mean)
    c, cdf = 4 * (1 - p) / p**2, beta_cdf(size, y + 1, p)
    if size < 100:
        hypergeometric = mp.hyp2f1(size + 1, HALF, 2, -c)
    else:
        # mpmath's series does not converge here, so take Euler's integral.
        reach = min(mp.pi / 2, 12 / mp.sqrt(c * size))
        hypergeometric = (4 / mp.pi) * mp.quad(
            lambda t: mp.cos(t) ** 2 * (1 + c * mp.sin(t) ** 2) ** (-size - 1),
            [0, reach],
            method="gauss-legendre",
            maxdegree=5,
        )
    below = beta_cdf(size + 1, y, p) if y else 0
    crps = y * (2 * cdf - 1) - mean * (2 * below - 1 + hypergeometric / p)
    return crps, mp.binomial(y + size - 1, y) * p**size * (1 - p) ** y, cdf


CASES = [
    (normal, (1e15, 3), [1e15, 1e15 + 1, 1e15 - 90]),
    (normal, (0, 1e-300), [0, 3e-300, 1e-200]),
    (normal, (-1e100, 1e100), [1e100, 0]),
    (logistic, (1e12, 0.01), [1e12, 1e12 - 0.125, 1e12 + 50, 1e12 - 50]),
    (student_t, (1 + 1e-12, 0, 1), [0, 2, -1e9]),
    (student_t, (1.001, 0, 1), [0, -2, 1e30]),
    (student_t, (1.003, 1e9, 1), [1e9, 1e9 + 2]),
    (student_t, (1.5, 0, 1e-250), [0, -1e-80, 1e100]),
    (student_t, (29, 0, 1), [0.1, -50]),
    (student_t, (1e7, 0, 1), [0, 1, -6]),
    (student_t, (1e25, 0, 1), [0, 1.5]),
    (lognormal, (0, 1e-12), [1, 1 + 2e-12, 1 - 1e-12, 3]),
    (lognormal, (0, 9e-4), [1, 1.001, 0.998]),
    (lognormal, (0, 1.1e-3), [1, 1.001, 0.998]),
    (lognormal, (0, 40), [1e-100, 1, 1e100]),
    (lognormal, (200, 12), [1, 1e87, 1e100]),
    (lognormal, (-900, 30), [1e-300, 1]),
    (gamma, (1e-12, 1), [1e-40, 1e-3, 5]),
    (gamma, (1e-3, 1e-200), [1e-200, 1e100]),
    (gamma, (0.999, 1e50), [1e-50, 1e-48]),
    (gamma, (4.9e5, 1), [4.9e5, 4.868e5, 4.93e5]),
    (gamma, (5.1e5, 1), [5.1e5, 5.09e5, 5.065e5, 5.13e5, 1]),
    (gamma, (1e8, 4), [2.5e7, 2.5e7 - 12e3, 2.5e7 + 2e3]),
    (beta, (1e-9, 3), [1e-40, 0.5]),
    (beta, (3, 1e-9), [1 - 2**-50, 0.5]),
    (beta, (1e-25, 3e-25), [0.01, 0.8]),
    (beta, (0.5, 1e12), [1e-13, 4e-12]),
    (beta, (7, 1e30), [5e-30, 2e-29]),
    (beta, (6e5, 6e8), [1e-3, 0.998e-3, 0.994e-3, 0.5]),
    (beta, (3e8, 1e8), [0.75, 0.75003, 0.7499]),
    (poisson, (1e-12,), [0, 1, 5]),
    (poisson, (0.009,), [0, 1]),
    (poisson, (0.011,), [0, 1]),
    (poisson, (800,), [0, 800, 10**4]),
    (poisson, (1e8,), [1e8, 1e8 + 48e3, 1e8 - 1e4]),
    (negative_binomial, (1e-10, 5), [0, 1]),
    (negative_binomial, (5, 1e-10), [0, 1, 1e12]),
    (negative_binomial, (1e12, 0.01), [0, 7, 1e12, 1e15]),
    (negative_binomial, (1e40, 1.5), [0, 1e40]),
    (negative_binomial, (0.5, 1e15), [0, 3]),
    (negative_binomial, (30, 1e30), [0, 30, 70]),
    (negative_binomial, (5e4, 3e3), [0, 5e4, 5.3e4]),
    (negative_binomial, (1e9, 20), [1, 1e9, 3e9]),
    (negative_binomial, (1e7, 1e7), [1e7, 1e7 + 5e3, 1e7 - 2e4]),
]


@pytest.mark.parametrize(
    ("textbook", "parameters", "outcomes"),
    CASES,
    ids=[f"{textbook.__name__}{parameters}" for textbook, parameters, _ in CASES],
)
def test_nine_digits_survive(textbook, parameters, outcomes):
    family = FAMILIES[textbook.__name__]
    for y in outcomes:
        crps, density, cdf = textbook(*map(mp.mpf, (y, *parameters)))
        assert family.crps(y, *parameters) == pytest.approx(float(crps), rel=1e-9, abs=0), y
        log = pytest.approx(float(-mp.log(density)), rel=1e-11, abs=0)
        assert family.log(y, *parameters) == log, y
        assert family.cdf(y, *parameters) == pytest.approx(float(cdf), abs=1e-9), y


@pytest.mark.parametrize(
    ("a", "b"),
    [(1000, 1e8), (1e8, 1000), (1e-3, 2.5), (3, 0.2), (0.5, 1e12), (99, 2e5), (3e4, 2e4)],
)
def test_a_beta_s_quantiles_have_ten_digits(a, b):
    for level in (1e-9, 0.2, 0.6, 0.999):
        q = mp.mpf(float(FAMILIES["beta"].quantile(level, a, b)))
        low, high = q * (1 - mp.mpf(1e-10)), min(q * (1 + mp.mpf(1e-10)) + 1e-307, 1)
        assert beta_cdf(mp.mpf(a), mp.mpf(b), low) < level <= beta_cdf(mp.mpf(a), mp.mpf(b), high)


@pytest.mark.parametrize(("mean", "size"), [(1e8, 4e4), (1e9, 0.3), (6e4, 2e8), (0.85, 24)])
def test_a_negative_binomial_s_quantile_is_the_first_count_to_reach_the_level(mean, size):
    size, p = mp.mpf(size), size / (mp.mpf(size) + mean)
    for level in (1e-9, 0.2, 0.6, 0.999):
        k = int(FAMILIES["negative_binomial"].quantile(level, mean, float(size)))
        assert (beta_cdf(size, k, p) if k else 0) < level <= beta_cdf(size, k + 1, p)


@pytest.mark.parametrize("name", ["gamma", "poisson", "negative_binomial"])
@pytest.mark.parametrize("mean", [1e24, 1e60, 1e100])
def test_an_enormous_mean_is_normal(name, mean):
    more, variance = {
        "gamma": ([1], mean),
        "poisson": ([], mean),
        "negative_binomial": ([mean], 2 * mean),
    }[name]
    crps = np.sqrt(variance) * (np.sqrt(2) - 1) / np.sqrt(np.pi)
    assert FAMILIES[name].crps(mean, mean, *more) == pytest.approx(crps, rel=1e-9)
    assert FAMILIES[name].log(mean, mean, *more) == pytest.approx(np.log(2 * np.pi * variance) / 2)


@pytest.mark.parametrize("shape", [1e-15, 1e-9, 9e-5])
def test_a_gamma_s_cdf_next_to_1_is_right_to_the_last_digit(shape):
    for x in (1e-300, 1e-23, 1e-6, 0.3, 1.05, 4):
        cdf = float(gamma_cdf(mp.mpf(shape), mp.mpf(x)))
        assert FAMILIES["gamma"].cdf(x, shape, 1) == pytest.approx(cdf, rel=0, abs=2.3e-16), x
