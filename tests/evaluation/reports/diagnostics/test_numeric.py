"""Diagnostics of numeric forecasts."""

from itertools import combinations_with_replacement

import numpy as np
import pytest
from model_diagnostics.scoring import PinballLoss, decompose
from pytest import approx
from scipy.stats import norm

from baserate.evaluation.reports.diagnostics import numeric
from baserate.evaluation.reports.diagnostics.quantile_fit import QuantileFit
from baserate.evaluation.reports.diagnostics.report import diagnostics
from baserate.scoring.forecasts import Form, Shape
from tests.evaluation.reports.records import quantiles, record

LEVELS = (0.1, 0.5, 0.9)
RANDOM = np.random.default_rng(2)
CENTRE = RANDOM.normal(0, 2, 300)
Y = CENTRE + RANDOM.normal(size=300)
TRUE = CENTRE[:, None] + norm.ppf(LEVELS)


@pytest.fixture(autouse=True)
def few_redraws(monkeypatch):
    monkeypatch.setattr(numeric, "BUDGET", 250_000)


@pytest.mark.parametrize("decimals", [0, 8], ids=["ties", "no ties"])
def test_corp_agrees_with_model_diagnostics(decimals):
    q, y = (0.6 * TRUE).round(decimals), Y.round(decimals)
    rows = [
        decompose(y, q[:, at], scoring_function=PinballLoss(level)).row(0, named=True)
        for at, level in enumerate(LEVELS)
    ]
    names = ("score", "miscalibration", "discrimination", "uncertainty")
    corp = diagnostics(quantiles(q, y, LEVELS, "pinball")).corp
    expected = [np.mean([row[name] for row in rows]) for name in names]
    assert [corp.score, corp.mcb, corp.dsc, corp.unc] == approx(expected)


@pytest.mark.parametrize("seed", range(20))
def test_the_weighted_fit_is_the_best_of_all_isotonic_ones(seed):
    random = np.random.default_rng(seed)
    cell, y = random.integers(4, size=7), random.integers(6, size=7).astype(float)
    weight, level = random.uniform(0.1, 3, 7), random.uniform(0.05, 0.95)
    errors = np.array(list(combinations_with_replacement(range(6), 4)))[:, cell] - y
    best = np.average(np.maximum(-level * errors, (1 - level) * errors), 1, weight).min()
    _, _, dsc, unc = QuantileFit(cell * 1.0, weight, level).terms(y, np.argsort(y))
    assert unc - dsc == approx(best)


@pytest.mark.parametrize("rule", ["wis", "pinball", "interval", "absolute_error"])
def test_the_terms_sum_to_the_rules_score(rule):
    found = diagnostics(quantiles(TRUE, Y, LEVELS, rule))
    assert found.corp.rule == rule
    assert found.corp.mcb - found.corp.dsc + found.corp.unc == approx(found.mean)


def test_coverage_includes_the_ends():
    found = diagnostics(quantiles([[2, 6], [2, 6], [0, 0], [2, 6]], [2, 6, 0, 7], (0.1, 0.9)))
    assert [vars(each) for each in found.intervals] == [
        {"level": 0.8, "coverage": 0.75, "width": 3}
    ]
    assert [(each.coverage, each.below) for each in found.coverage] == [(0.5, 0), (0.75, 0.25)]


def test_the_pit_of_quantiles_is_spread_between_their_levels():
    # One outcome lies between the levels 0.5 and 0.9, the other above 0.9.
    found = diagnostics(quantiles([[1, 2, 3]] * 2, [2.5, 4], LEVELS))
    assert [each.share for each in found.pit] == approx([0] * 5 + [0.125] * 4 + [0.5])
    assert found.bias == approx(1 - 2 * (0.7 + 0.95) / 2)


def test_the_pit_of_a_distribution_is_its_cdf():
    numbers = np.column_stack([CENTRE + 0.5, np.ones(300)])
    found = diagnostics(record(Form.NORMAL, Shape("numeric"), numbers, Y, "crps"))
    pit = norm.cdf(Y, CENTRE + 0.5)
    assert [each.share for each in found.pit] == approx(np.histogram(pit, 10, (0, 1))[0] / 300)
    assert found.bias == approx(1 - 2 * pit.mean()) and "under wis, not crps" in found.notes[0]


def test_each_diagnosis():
    forecasts = {
        "informed": TRUE,
        "mislabelled": TRUE + 1,
        "uninformed": np.tile(np.quantile(Y, LEVELS), (300, 1)),
        "misleading": -TRUE[:, ::-1],
    }
    found = [diagnostics(quantiles(q, Y, LEVELS)).diagnosis for q in forecasts.values()]
    assert found == list(forecasts)


def test_points_are_read_as_medians():
    found = diagnostics(record(Form.POINT, Shape("numeric"), CENTRE[:, None], Y, "crps"))
    assert (found.corp.rule, found.diagnosis) == ("absolute_error", "informed")
    assert found.corp.score == approx(np.abs(CENTRE - Y).mean())


def test_a_large_record_keeps_exact_terms_and_is_diagnosed_on_a_part(monkeypatch):
    whole = diagnostics(quantiles(TRUE + 1, Y, LEVELS))
    monkeypatch.setattr(numeric, "MOST_QUANTILES", 450)
    found = diagnostics(quantiles(TRUE + 1, Y, LEVELS))
    assert (found.corp.mcb, found.corp.mcb_noise) == (whole.corp.mcb, None)
    assert found.diagnosis == "mislabelled" and "150 events" in found.notes[0]
