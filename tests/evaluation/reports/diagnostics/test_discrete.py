"""Diagnostics of binary and categorical forecasts, against hand calculations and other tools."""

import numpy as np
import pytest
from model_diagnostics.scoring import LogLoss, SquaredError, decompose
from pytest import approx
from scipy.stats import binom, mannwhitneyu
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import roc_curve

from baserate.demo import forecasters
from baserate.evaluation.reports.diagnostics.report import diagnostics
from benchmarks.calibration_study import confused
from tests.evaluation.reports.records import binary, categorical

Y, FORECASTS = forecasters.draw(600, seed=3)
P = np.clip(FORECASTS["loud"].round(2), 0.01, 0.99)
WEIGHT = np.random.default_rng(0).integers(1, 5, len(Y))


def peer_terms(y, p, scoring, weight=None):
    row = decompose(y, p, weights=weight, scoring_function=scoring).row(0, named=True)
    return np.array([row["miscalibration"], row["discrimination"], row["uncertainty"]])


@pytest.mark.parametrize("weight", [None, WEIGHT], ids=["plain", "weighted"])
@pytest.mark.parametrize(("rule", "scoring"), [("brier", SquaredError()), ("log", LogLoss())])
def test_corp_agrees_with_model_diagnostics(rule, scoring, weight):
    corp = diagnostics(binary(P, Y, rule, weight=weight)).corp
    assert [corp.mcb, corp.dsc, corp.unc] == approx(peer_terms(Y, P, scoring, weight))


def test_auc_is_the_mann_whitney_count():
    wins = mannwhitneyu(P[Y == 1], P[Y == 0]).statistic
    assert diagnostics(binary(P, Y)).auc == approx(wins / (Y.sum() * (1 - Y).sum()))


def test_the_curves_agree_with_scikit_learn():
    found = diagnostics(binary(P, Y, weight=WEIGHT))
    alarms, hits, _ = roc_curve(Y, P, sample_weight=WEIGHT, drop_intermediate=False)
    assert [point.false_alarm_rate for point in found.roc] == approx(alarms)
    assert [point.hit_rate for point in found.roc] == approx(hits)
    fitted = IsotonicRegression().fit(P, Y, sample_weight=WEIGHT).predict(np.unique(P))
    assert [point.frequency for point in found.reliability_curve] == approx(fitted)


def test_a_weight_counts_as_so_many_copies():
    weighted = diagnostics(binary(P, Y, weight=WEIGHT))
    copied = diagnostics(binary(P.repeat(WEIGHT), Y.repeat(WEIGHT)))
    assert vars(weighted.murphy) == approx(vars(copied.murphy))
    for name in ("mean", "base_rate", "auc", "sharpness", "accuracy", "deciles"):
        assert getattr(weighted, name) == approx(getattr(copied, name))


def test_murphys_terms_by_hand():
    # The bins hold (0.1, 0.3) with frequency 1/2, and (0.8, 0.8) with frequency 1.
    murphy = diagnostics(binary([0.1, 0.3, 0.8, 0.8], [0, 1, 1, 1]), bins=2).murphy
    brier = (0.01 + 0.49 + 0.04 + 0.04) / 4
    expected = [0.065, 0.0625, 0.1875, brier - (0.065 - 0.0625 + 0.1875)]
    assert list(vars(murphy).values()) == approx(expected)


def test_bins_are_closed_on_the_left():
    bins = diagnostics(binary([0, 0.1, 0.3, 0.35, 0.6, 0.7, 1], [0, 0, 1, 0, 1, 1, 1])).bins
    assert [each.count for each in bins] == [1, 1, 0, 2, 0, 0, 1, 1, 0, 1]
    assert (bins[3].forecast, bins[3].frequency, bins[2].frequency) == (approx(0.325), 0.5, None)


def test_a_constant_forecasters_noise_is_binomial():
    found = diagnostics(binary(np.full(400, 0.3), np.arange(400) < 120))
    (point,) = found.reliability_curve
    assert [point.low, point.high] == approx(binom.ppf([0.05, 0.95], 400, 0.3) / 400, abs=0.01)
    assert found.corp.mcb_noise == approx(1.96**2 * 0.21 / 400, rel=0.35)
    assert (found.diagnosis, found.auc, found.corp.dsc) == ("uninformed", 0.5, 0)


def test_copies_in_a_cluster_are_no_more_evidence():
    once = diagnostics(binary(P, Y)).corp
    copies = P.repeat(8), Y.repeat(8)
    clustered = diagnostics(binary(*copies, cluster=np.arange(len(P)).repeat(8))).corp
    assert clustered.mcb_noise == approx(once.mcb_noise, rel=0.2)
    assert clustered.dsc_noise == approx(once.dsc_noise, rel=0.2)
    assert diagnostics(binary(*copies)).corp.mcb_noise < once.mcb_noise / 3


def test_each_diagnosis():
    y, forecasts = forecasters.draw(2000, seed=1)
    forecasts["backwards"] = 1 - forecasts["honest"]
    expected = {
        "knows-nothing": "uninformed",
        "honest": "informed",
        "shouting": "mislabelled",
        "backwards": "misleading",
    }
    assert {
        name: diagnostics(binary(forecasts[name], y)).diagnosis for name in expected
    } == expected
    assert diagnostics(binary(forecasts["shouting"], y)).monotone
    muddled = diagnostics(binary(confused(forecasts["honest"]), y))
    assert muddled.monotone is False and "not monotone" in muddled.notes[0]


def test_categories_are_each_against_the_rest_and_sum_to_the_brier_score():
    random = np.random.default_rng(1)
    p = random.dirichlet([1, 2, 3], 300)
    y = (p.cumsum(axis=1) < random.random((300, 1))).sum(axis=1)
    found = diagnostics(categorical(p, y))
    each = [peer_terms(1.0 * (y == at), p[:, at], SquaredError()) for at in range(3)]
    assert [one.category for one in found.categories] == ["a", "b", "c"]
    assert [one.corp.mcb for one in found.categories] == approx([terms[0] for terms in each])
    assert [found.corp.mcb, found.corp.dsc, found.corp.unc] == approx(sum(each))
    assert found.mean == approx(found.corp.mcb - found.corp.dsc + found.corp.unc)


def test_past_twenty_categories_the_rest_are_pooled():
    random = np.random.default_rng(1)
    found = diagnostics(
        categorical(random.dirichlet(np.ones(26), 60), random.integers(26, size=60))
    )
    assert len(found.categories) == 21 and "pooled" in found.notes[0]
    assert found.mean == approx(found.corp.score)


def test_long_curves_are_thinned():
    y, forecasts = forecasters.draw(3000, seed=1)
    found = diagnostics(binary(forecasts["honest"], y))
    assert len(found.roc) == len(found.reliability_curve) == 1000
    assert (found.roc[0].hit_rate, found.roc[-1].hit_rate) == (0, 1)
