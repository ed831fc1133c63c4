"""The closed forms against the definitions: quadrature, sums over the support, and scipy.stats."""

import numpy as np
import pytest
from scipy import integrate, stats

from baserate.scoring.distributions import FAMILIES

PEERS = {
    "normal": stats.norm,
    "lognormal": lambda meanlog, sdlog: stats.lognorm(sdlog, scale=np.exp(meanlog)),
    "logistic": stats.logistic,
    "student_t": stats.t,
    "gamma": lambda shape, rate: stats.gamma(shape, scale=1 / rate),
    "exponential": lambda rate: stats.expon(scale=1 / rate),
    "beta": stats.beta,
    "uniform": lambda lower, upper: stats.uniform(lower, upper - lower),
    "poisson": stats.poisson,
    "negative_binomial": lambda mean, size: stats.nbinom(size, size / (size + mean)),
}
# Each parameter is drawn between its bounds, on a log scale if it must be positive.
RANGES = {
    "normal": [(-100, 100), (1e-2, 1e4)],
    "lognormal": [(-5, 10), (1e-4, 3)],
    "logistic": [(-100, 100), (1e-2, 1e4)],
    "student_t": [(1.2, 1e3), (-100, 100), (1e-2, 1e4)],
    "gamma": [(0.05, 1e5), (1e-4, 1e4)],
    "exponential": [(1e-6, 1e6)],
    "beta": [(0.05, 1e4), (0.5, 1e4)],
    "uniform": [(-100, 1), (2, 100)],
    "poisson": [(1e-4, 1e5)],
    "negative_binomial": [(1e-3, 300), (0.1, 1e4)],
}
COUNTS = ["poisson", "negative_binomial"]
LEVELS = np.array([1e-6, 0.01, 0.1, 0.3, 0.5, 0.75, 0.975, 1 - 1e-6])


def draw(name, size):
    rng, family = np.random.default_rng(1), FAMILIES[name]
    return [
        np.exp(rng.uniform(*np.log(bounds), size))
        if parameter in family.positive
        else rng.uniform(*bounds, size)
        for parameter, bounds in zip(family.parameters, RANGES[name], strict=True)
    ]


def outcomes(peer):
    """Outcomes in the body, in both tails, and far enough out to leave any bounded support."""
    low, high = peer.ppf(0.001), peer.ppf(0.999)
    return np.array([*peer.ppf(LEVELS), low - 3 * (high - low) - 0.3, 4 * high - 3 * low + 0.3])


def crps_by_quadrature(peer, y):
    """∫ (F(x) − [y ≤ x])² dx, cut at quantiles so that no piece hides the mass."""
    tails = 10.0 ** -np.arange(1, 16, 2)
    cuts = np.unique([*peer.ppf(tails), *peer.isf(tails), peer.median(), *y])

    def pieces(f):
        width = np.diff(cuts)
        share = integrate.tanhsinh(
            lambda t, start, width: f(start + t * width) ** 2,
            0,
            1,
            args=(cuts[:-1], width),
            minlevel=4,
            maxlevel=5,
        )
        return share.integral * width

    return np.where(cuts[1:] <= y[:, None], pieces(peer.cdf), pieces(peer.sf)).sum(axis=1)


def crps_by_summation(peer, y):
    """The same integral for counts, where F is constant from k to k + 1."""
    k = np.arange(np.ceil(max(peer.isf(1e-13), y.max())) + 5)
    before = np.clip(y[:, None] - k, 0, 1)
    return before @ peer.cdf(k) ** 2 + (1 - before) @ peer.sf(k) ** 2 + np.maximum(-y, 0)


def test_the_families_and_their_parameters():
    assert {name: " ".join(family.parameters) for name, family in FAMILIES.items()} == {
        "normal": "mean sd",
        "lognormal": "meanlog sdlog",
        "logistic": "location scale",
        "student_t": "df location scale",
        "gamma": "shape rate",
        "exponential": "rate",
        "beta": "a b",
        "uniform": "lower upper",
        "poisson": "mean",
        "negative_binomial": "mean size",
    }
    assert [name for name, family in FAMILIES.items() if family.discrete] == COUNTS


@pytest.mark.parametrize("name", FAMILIES)
def test_crps_is_its_integral(name):
    definition = crps_by_summation if name in COUNTS else crps_by_quadrature
    for parameters in zip(*draw(name, 20), strict=True):
        peer = PEERS[name](*parameters)
        y = outcomes(peer)
        expected = pytest.approx(definition(peer, y), rel=1e-9, abs=0)
        assert FAMILIES[name].crps(y, *parameters) == expected, parameters


@pytest.mark.parametrize("name", FAMILIES)
def test_the_other_formulas_agree_with_scipy_stats(name):
    family, parameters = FAMILIES[name], draw(name, 200)
    peer = PEERS[name](*parameters)
    close = np.testing.assert_allclose
    close(family.quantile(LEVELS[:, None], *parameters), peer.ppf(LEVELS[:, None]), rtol=1e-8)
    y = np.vstack([peer.ppf(LEVELS[:, None]), peer.median() + 0.5, peer.median() - 1e3])
    close(family.cdf(y, *parameters), peer.cdf(y), rtol=1e-8, atol=1e-200)
    density = peer.logpmf(y) if family.discrete else peer.logpdf(y)
    close(family.log(y, *parameters), -density, rtol=1e-8, atol=1e-9)
    close(family.mean(*parameters), peer.mean(), rtol=1e-8)
    exists = np.isfinite(peer.var())
    close(family.variance(*parameters), np.where(exists, peer.var(), np.nan), rtol=1e-7)


@pytest.mark.parametrize("name", FAMILIES)
def test_a_forecast_scores_the_same_alone_and_in_company(name):
    family, parameters = FAMILIES[name], draw(name, 12)
    points = np.array([0.2, 0.9])
    for formula in (family.crps, family.log, family.cdf, family.quantile):
        alone = [[formula(x, *row) for x in points] for row in zip(*parameters, strict=True)]
        together = formula(points, *(column[:, None] for column in parameters))
        np.testing.assert_allclose(together, alone, rtol=1e-12)
        assert formula(np.empty(0), *(column[:0] for column in parameters)).shape == (0,)


def test_a_student_t_has_no_mean_up_to_one_degree_of_freedom_and_no_variance_up_to_two():
    t, df = FAMILIES["student_t"], [0.3, 1, 1.001, 2, 2.001]
    assert np.isnan(t.crps(1, df, 0, 1)).tolist() == [True, True, False, False, False]
    assert np.isnan(t.mean(df, 0, 1)).tolist() == [True, True, False, False, False]
    assert np.isnan(t.variance(df, 0, 1)).tolist() == [True, True, True, True, False]
    # The Cauchy density is 1/(π(1 + y²)), and its upper quartile is 1.
    assert t.log(1, 1, 0, 1) == pytest.approx(np.log(2 * np.pi))
    assert t.quantile(0.75, 1, 0, 1) == pytest.approx(1)


@pytest.mark.parametrize(
    ("name", "parameters", "y", "density"),
    [
        ("uniform", (2, 6), 2, 0.25),
        ("uniform", (2, 6), 6, 0.25),
        ("exponential", (3,), 0, 3),
        ("lognormal", (0, 1), 0, 0),
        ("gamma", (1, 3), 0, 3),
        ("gamma", (2, 3), 0, 0),
        ("gamma", (0.5, 3), 0, np.inf),
        ("beta", (1, 4), 0, 4),
        ("beta", (1, 4), 1, 0),
        ("beta", (4, 1), 1, 4),
        ("beta", (0.5, 0.5), 1, np.inf),
        ("poisson", (3,), 2.5, 0),
        ("poisson", (3,), -1, 0),
        ("negative_binomial", (3, 2), 0.5, 0),
        ("negative_binomial", (3, 2), 0, 0.16),
    ],
)
def test_the_density_at_the_edge_of_the_support(name, parameters, y, density):
    assert np.exp(-FAMILIES[name].log(y, *parameters)) == pytest.approx(density, rel=1e-12, abs=0)


def test_a_count_whose_cdf_equals_the_level_is_the_quantile():
    # With mean 1 and size 1, P(X ≤ k) = 1 − 2^−(k + 1).
    levels = [0.5, 0.500000001, 0.75, 0.875, 0.9375]
    assert FAMILIES["negative_binomial"].quantile(levels, 1, 1).tolist() == [0, 1, 1, 2, 3]
