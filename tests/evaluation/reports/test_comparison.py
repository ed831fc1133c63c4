"""The comparison, against other implementations and the definitions."""

import numpy as np
import pytest
from pytest import approx
from scipy.integrate import quad
from scipy.stats import nct, norm, sem, t
from statsmodels.regression.linear_model import OLS
from statsmodels.tsa.stattools import diebold_mariano_test

from baserate.demo import forecasters
from baserate.errors import Invalid
from baserate.evaluation.reports.comparison import comparison
from baserate.evaluation.reports.murphy_diagram import murphy_diagram
from baserate.evaluation.significance.paired import log_e_value
from benchmarks.contests import START, Contest, only
from tests.evaluation.reports.records import quantiles

Y, FORECASTS = forecasters.draw(200, seed=5)
A, B = FORECASTS["honest"], FORECASTS["knows-70"]
DIFFERENCE = (A - Y) ** 2 - (B - Y) ** 2
# Under the other outcome, a difference in Brier scores changes by twice the gap in forecasts.
UNSEEN = 3 * np.mean((2 * (A - B)) ** 2) / 200**2


def compared(a=A, b=B, y=Y, times="dated", lags=0, **settings):
    table = Contest("probability", y, {"a": a, "b": b}, settings).scores(times)
    return comparison(table, "a", "b", lags=lags)


def test_it_is_diebold_and_marianos_test_with_harveys_correction():
    found = compared()
    peer = diebold_mariano_test(Y, A, B, lags=0, harvey_adj=True)
    assert found.difference / found.se == approx(peer.statistic)
    assert (found.verdict, compared(B, A).verdict) == ("a", "b")


def test_the_interval_and_the_p_value_allow_for_a_surprise():
    found, spread = compared(), np.sqrt(sem(DIFFERENCE) ** 2 + UNSEEN)
    assert (found.low, found.high) == approx(t.interval(0.95, 199, DIFFERENCE.mean(), spread))
    assert found.p_value == approx(2 * t.sf(abs(DIFFERENCE.mean()) / spread, 199))


def test_the_e_value_is_the_mixture_of_likelihood_ratios():
    """Under a standardised mean δ, t is non-central. δ has a normal prior of variance 0.05."""
    for n, found in ((12, 2.0), (60, 3.5)):

        def ratio(delta, n=n, found=found):
            likelihood = nct.pdf(found, n - 1, delta * np.sqrt(n)) / t.pdf(found, n - 1)
            return likelihood * norm.pdf(delta, scale=np.sqrt(0.05))

        assert np.exp(log_e_value(np.array(found), np.array(n), np.array(n - 1))) == approx(
            quad(ratio, -1.5, 1.5)[0]
        )


@pytest.mark.parametrize("lags", [1, 4])
def test_lags_count_in_full(lags):
    plain = {"maxlags": lags, "kernel": "uniform"}
    fit = OLS(DIFFERENCE, np.ones(200)).fit(cov_type="HAC", cov_kwds=plain)
    horizon = lags + 1
    statistic = fit.tvalues[0] * np.sqrt((201 - 2 * horizon + horizon * lags / 200) / 200)
    found = compared(lags=lags)
    assert found.difference / found.se == approx(statistic)


def test_lags_that_leave_no_variance_are_tapered():
    y, a, b = np.ones(40), np.tile([0.9, 0.2], 20), np.full(40, 0.5)
    found = compared(a, b, y, lags=1)
    peer = diebold_mariano_test(y, a, b, lags=1, horizon=2, harvey_adj=True)
    assert found.difference / found.se == approx(peer.statistic) and "Bartlett" in found.notes[0]


def test_lags_need_the_order_of_the_observations():
    day = np.arange(200) // 4
    closes = {"closes_at": (START + day * np.timedelta64(1, "D")).astype(str)}
    for settings in ({}, closes):
        with pytest.raises(Invalid, match="closes_at"):
            compared(times="untimed", lags=5, **settings)
    daily = DIFFERENCE.reshape(50, 4).mean(axis=1)
    fit = OLS(daily, np.ones(50)).fit(cov_type="HAC", cov_kwds={"maxlags": 1, "kernel": "uniform"})
    found = compared(times="untimed", lags=1, cluster=day, **closes)
    assert found.se == approx(fit.bse[0] * 50 / np.sqrt(49 * 48))


def test_clusters_and_weights_agree_with_a_clustered_regression():
    random = np.random.default_rng(0)
    more = {"weight": random.uniform(1, 4, 200), "cluster": random.integers(25, size=200)}
    root = np.sqrt(more["weight"])
    fit = OLS(DIFFERENCE * root, root).fit(cov_type="cluster", cov_kwds={"groups": more["cluster"]})
    found = compared(**more)
    assert (found.difference, found.se) == approx((fit.params[0], fit.bse[0]))
    assert found.observations == 25


def test_copies_of_an_event_in_one_cluster_prove_nothing_more():
    copies = compared(*(each.repeat(5) for each in (A, B, Y)), cluster=np.arange(200).repeat(5))
    assert (copies.se, copies.p_value) == approx((compared().se, compared().p_value))


def test_only_shared_events_count():
    found = compared(only(A, slice(150)), only(B, slice(100, None)))
    assert (found.n, found.difference) == (50, approx(DIFFERENCE[100:150].mean()))


def test_the_murphy_diagram_is_the_mean_loss_at_each_threshold():
    a = A.round(1)
    for point in compared(a).murphy_diagram:
        at = point.threshold
        assert point.a == approx(np.where(a > at, at * (1 - Y), (1 - at) * Y).mean())


def test_the_murphy_diagram_of_quantiles():
    levels, y = np.array([0.25, 0.9]), (4 * A).round()
    q = np.column_stack([3 * B, 3 * B + 1]).round(1)
    found = murphy_diagram(quantiles(q, y, (0.25, 0.9)), quantiles(q + 1, y, (0.25, 0.9)))
    for point in found.points:
        crossed = 1.0 * (point.threshold < q) - (point.threshold < y)[:, None]
        assert point.a == approx((((y[:, None] < q) - levels) * crossed).mean())


def test_dominance_is_checked_between_the_points_shown():
    def dominates(a, b):
        return compared(a, b, [1, 0]).dominates

    assert dominates([0.9, 0.2], [0.6, 0.3]) == "a"
    assert dominates([0.6, 0.3], [0.9, 0.3]) == "b"
    assert dominates([0.9, 0.2], [0.9, 0.2]) is None
    assert dominates([0.9, 0.20002], [0.6, 0.20001]) is None
