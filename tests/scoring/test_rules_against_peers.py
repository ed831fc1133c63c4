"""Each rule against other libraries, on inputs where those are sound."""

import numpy as np
import properscoring
import pytest
import scoringrules
from numpy.testing import assert_allclose
from sklearn import metrics

from baserate.scoring.forecasts import BLOCK_NUMBERS, Form, Shape

N = 200
NUMERIC = Shape("numeric")
NUMPY = {"backend": "numpy"}


def test_binary_rules(score, rng):
    p, y = rng.uniform(0.001, 0.999, N), rng.integers(2, size=N)

    def ours(rule):
        return score(rule, Form.PROBABILITY, Shape("binary"), p[:, None], y)

    assert_allclose(ours("brier"), properscoring.brier_score(y, p))
    assert_allclose(ours("brier").mean(), metrics.brier_score_loss(y, p))
    assert_allclose(ours("log"), scoringrules.log_score(y, p, **NUMPY))
    assert_allclose(ours("log").mean(), metrics.log_loss(y, p))
    assert_allclose(ours("zero_one").mean(), metrics.zero_one_loss(y, p > 0.5))
    cosine = metrics.pairwise.paired_cosine_distances(np.c_[1 - p, p], np.eye(2)[y])
    assert_allclose(ours("spherical"), cosine)


@pytest.mark.parametrize("size", [2, 3, 12])
def test_categorical_rules(score, rng, size):
    p, y = rng.dirichlet(np.ones(size), N), rng.integers(size, size=N)
    happened = np.eye(size)[y]

    def ours(rule):
        return score(rule, Form.PROBABILITIES, Shape("categorical", size, True), p, y)

    assert_allclose(ours("brier").mean(), metrics.brier_score_loss(y, p, scale_by_half=False))
    assert_allclose(ours("log").mean(), metrics.log_loss(y, p))
    assert_allclose(ours("zero_one").mean(), metrics.zero_one_loss(y, p.argmax(axis=1)))
    assert_allclose(ours("spherical"), metrics.pairwise.paired_cosine_distances(p, happened))
    assert_allclose(ours("rps"), scoringrules.rps_score(y + 1, p, **NUMPY))


@pytest.mark.parametrize("levels", [(0.05, 0.95), (0.05, 0.3, 0.5, 0.6, 0.95, 0.9999)])
def test_quantile_rules(score, rng, levels):
    # Long enough to span several blocks.
    n = BLOCK_NUMBERS // len(levels) + 1
    q, y = np.sort(rng.normal(size=(n, len(levels)))), rng.normal(size=n)

    def ours(rule):
        return score(rule, Form.QUANTILES, Shape("numeric", levels=levels), q, y)

    losses = [metrics.mean_pinball_loss(y, q[:, i], alpha=tau) for i, tau in enumerate(levels)]
    assert_allclose(ours("pinball").mean(), np.mean(losses))
    assert_allclose(ours("wis"), scoringrules.crps_quantile(y, q, np.array(levels), **NUMPY))
    lower, upper = q[:, 0], q[:, levels.index(0.95)]
    assert_allclose(ours("interval"), scoringrules.interval_score(y, lower, upper, 0.1, **NUMPY))


@pytest.mark.parametrize("size", [3, 8, 51])
@pytest.mark.parametrize("decimals", [0, 9], ids=["ties", "distinct"])
def test_sample_rules(score, rng, size, decimals):
    x = np.sort(rng.gamma(2, 3, (N, size)).round(decimals))
    x[:, -1] += 1
    y = rng.gamma(2, 3, N).round(decimals)
    levels = (0.125, 0.5, 0.9)

    def ours(rule):
        return score(rule, Form.SAMPLES, Shape("numeric", levels=levels), x, y)

    assert_allclose(ours("crps"), scoringrules.crps_ensemble(y, x, estimator="nrg", **NUMPY))
    fair = scoringrules.crps_ensemble(y, x, estimator="fair", **NUMPY)
    assert_allclose(ours("crps_fair"), fair, atol=1e-12)
    assert_allclose(ours("dss"), scoringrules.dssuv_ensemble(y, x, bias=True, **NUMPY))
    q = np.quantile(x, levels, axis=1, method="inverted_cdf").T
    assert_allclose(ours("wis"), scoringrules.crps_quantile(y, q, np.array(levels), **NUMPY))
    assert_allclose(ours("absolute_error").mean(), metrics.mean_absolute_error(y, q[:, 1]))
    assert_allclose(ours("squared_error").mean(), metrics.mean_squared_error(y, x.mean(axis=1)))


def test_sample_crps_against_properscoring(score, rng):
    x, y = np.sort(rng.normal(size=(N, 20))), rng.normal(size=N)
    assert_allclose(score("crps", Form.SAMPLES, NUMERIC, x, y), properscoring.crps_ensemble(y, x))


@pytest.mark.parametrize(
    ("form", "peer", "keywords"),
    [
        (Form.NORMAL, "normal", ["mu", "sigma"]),
        (Form.LOGNORMAL, "lognormal", ["mulog", "sigmalog"]),
        (Form.LOGISTIC, "logistic", ["mu", "sigma"]),
        (Form.STUDENT_T, "t", ["df", "location", "scale"]),
        (Form.GAMMA, "gamma", ["shape", "rate"]),
        (Form.EXPONENTIAL, "exponential", ["rate"]),
        (Form.BETA, "beta", ["a", "b"]),
        (Form.UNIFORM, "uniform", ["min", "max"]),
        (Form.POISSON, "poisson", ["mean"]),
        (Form.NEGATIVE_BINOMIAL, "negbinom", ["mu", "n"]),
    ],
)
def test_distributions_at_moderate_parameters(score, rng, form, peer, keywords):
    numbers, y = rng.uniform(1.1, 4, (N, len(keywords))), rng.uniform(0.01, 0.99, N)
    if form == Form.UNIFORM:
        numbers[:, 0] *= -1
    if form >= Form.POISSON:
        y = np.floor(10 * y)
    parameters = dict(zip(keywords, numbers.T, strict=True))
    for rule, prefix in [("crps", "crps"), ("log", "logs")]:
        expected = getattr(scoringrules, f"{prefix}_{peer}")(y, **parameters, **NUMPY)
        assert_allclose(score(rule, form, NUMERIC, numbers, y), expected)
