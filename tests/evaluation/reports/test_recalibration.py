"""Recalibration, and decision value."""

import numpy as np
import pytest
from pytest import approx
from scipy.special import logit
from sklearn.isotonic import IsotonicRegression
from statsmodels.genmod.families import Binomial
from statsmodels.genmod.generalized_linear_model import GLM

from baserate.demo import forecasters
from baserate.evaluation.reports.decision import decision_value
from baserate.evaluation.reports.recalibration import recalibration
from tests.evaluation.reports.records import binary

Y, FORECASTS = forecasters.draw(4000, seed=2)
HEDGED = FORECASTS["hedged"]
WEIGHT = np.random.default_rng(0).uniform(1, 3, 4000)
METHODS = pytest.mark.parametrize("method", ["isotonic", "logistic"])


def test_the_logistic_map_is_a_logistic_regression():
    design = np.column_stack([np.ones(4000), logit(HEDGED)])
    peer = GLM(Y, design, Binomial(), var_weights=WEIGHT).fit().params
    found = recalibration(binary(HEDGED, Y, weight=WEIGHT), method="logistic")
    # The prior pulls the line a little towards changing nothing.
    assert [found.intercept, found.slope] == approx(peer, abs=0.01)


def test_away_from_its_ends_the_isotonic_map_is_scikit_learns():
    new = np.linspace(0.25, 0.65, 41)
    peer = IsotonicRegression().fit(HEDGED, Y, sample_weight=WEIGHT).predict(new)
    found = recalibration(binary(HEDGED, Y, weight=WEIGHT), probabilities=new)
    assert (found.method, found.probabilities) == ("isotonic", approx(peer))
    assert found.advice == "apply" and found.gain == approx(found.before - found.after)


def test_short_records_get_the_logistic_map():
    assert recalibration(binary(HEDGED[:999], Y[:999])).method == "logistic"


@METHODS
@pytest.mark.parametrize("p", [[0, 1], [0.2, 0.8], [0.5, 0.5], [1, 0], [1, 1], [1e-300, 1e-200]])
def test_a_map_never_returns_0_or_1(method, p):
    record = binary(np.tile(p, 20), np.tile([0, 1], 20), "log")
    found = recalibration(record, method=method, probabilities=np.array([0, 0.5, 1]))
    assert all(0 < x < 1 for x in [*found.probabilities, *(point.repaired for point in found.map)])
    assert np.isfinite(found.after)


def test_a_cluster_is_never_repaired_by_its_own_outcomes():
    y, honest = Y[:100].repeat(20), FORECASTS["honest"][:100].repeat(20)
    leaking = recalibration(binary(honest, y), method="isotonic")
    clustered = recalibration(binary(honest, y, cluster=np.arange(2000) // 20), method="isotonic")
    assert leaking.advice == "apply" and clustered.gain < 0


def test_decision_value_by_hand():
    # It pays on the first two, and not at exactly the threshold, where it takes the loss.
    found = decision_value(binary([0.9, 0.5, 0.1, 0.05, 0], [1, 0, 1, 0, 0]), cost=0.3, loss=3)
    expenses = (found.expense, found.base_rate_expense, found.perfect_expense)
    assert expenses == approx((3.6 / 5, 0.3, 0.12))
    assert found.value == approx((0.3 - 0.72) / (0.3 - 0.12)) == found.curve[9].value


def test_at_the_base_rate_the_value_is_the_hit_rate_less_the_false_alarm_rate():
    rate = np.average(Y, weights=WEIGHT)
    acts = rate < HEDGED
    peirce = np.average(acts, weights=WEIGHT * Y) - np.average(acts, weights=WEIGHT * (1 - Y))
    assert decision_value(binary(HEDGED, Y, weight=WEIGHT), cost=rate, loss=1).value == approx(
        peirce
    )
