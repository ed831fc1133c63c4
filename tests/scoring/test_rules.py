"""Each rule against hand calculations."""

from math import inf, log, nan, pi, sqrt

import numpy as np
import pytest

from baserate.scoring import quantiles, samples
from baserate.scoring.forecasts import Forecasts, Form, Shape
from baserate.scoring.pairs import Pairs
from baserate.scoring.rules import RULES, Options

BINARY, NUMERIC = Shape("binary"), Shape("numeric")
THREE, ORDERED = Shape("categorical", 3), Shape("categorical", 3, ordered=True)
FIVE_LEVELS = (0.1, 0.25, 0.5, 0.75, 0.9)


def at(*levels):
    return Shape("numeric", levels=levels)


def exactly(expected):
    return pytest.approx(expected, rel=1e-12, abs=0, nan_ok=True)


@pytest.mark.parametrize(
    ("rule", "form", "shape", "numbers", "outcomes", "expected"),
    [
        ("brier", Form.PROBABILITY, BINARY, [0.7], [1, 0], [0.09, 0.49]),
        ("log", Form.PROBABILITY, BINARY, [0], [1, 0], [inf, 0]),
        ("log", Form.PROBABILITY, BINARY, [1e-300], [1, 0], [300 * log(10), 1e-300]),
        ("spherical", Form.PROBABILITY, BINARY, [3 / 7], [1, 0], [0.4, 0.2]),
        ("spherical", Form.PROBABILITY, BINARY, [1e-20], [0, 1], [5e-41, 1]),
        ("zero_one", Form.PROBABILITY, BINARY, [[0.5], [0.51], [0.49]], [1, 1, 1], [0.5, 0, 1]),
        ("brier", Form.PROBABILITIES, THREE, [1, 0, 0], [0, 2], [0, 2]),
        ("log", Form.PROBABILITIES, THREE, [0.5, 0.5, 0], [0, 2], [log(2), inf]),
        ("spherical", Form.PROBABILITIES, THREE, [0.2, 0.4, 0.4], [0, 1], [2 / 3, 1 / 3]),
        ("zero_one", Form.PROBABILITIES, THREE, [0.2, 0.4, 0.4], [0, 1], [1, 0.5]),
        ("zero_one", Form.PROBABILITIES, THREE, [1 / 3, 1 - 2 / 3, 1 / 3], [0], [2 / 3]),
        ("rps", Form.PROBABILITIES, ORDERED, [0.2, 0.5, 0.3], [0, 1, 2], [0.73, 0.13, 0.53]),
        ("interval", Form.QUANTILES, at(0.05, 0.95), [[39, 45], [0, 100]], [42, 42], [6, 100]),
        ("interval", Form.QUANTILES, at(0.1, 0.9), [2, 6], [2, 6, 7, 0], [4, 4, 14, 24]),
        ("interval", Form.QUANTILES, at(0.01, 0.25, 0.75), [0, 2, 6], [7], [8]),
        ("wis", Form.QUANTILES, at(*FIVE_LEVELS), [1, 2, 4, 7, 9], [11], [4.62]),
        ("pinball", Form.QUANTILES, at(0.9), [10], [0, 20], [1, 9]),
        ("pinball", Form.QUANTILES, at(1e-9), [0], [3], [3e-9]),
        ("wis", Form.POINT, at(*FIVE_LEVELS), [4], [11], [7]),
        ("wis", Form.UNIFORM, at(0.25, 0.75), [0, 8], [4], [1]),
        ("wis", Form.SAMPLES, at(0.25, 0.75), [2, 3, 6, 50], [4], [1]),
        ("crps", Form.POINT, NUMERIC, [3], [5, 3], [2, 0]),
        ("crps", Form.SAMPLES, NUMERIC, [0, 1, 5], [1], [5 / 9]),
        ("crps_fair", Form.SAMPLES, NUMERIC, [0, 1, 5], [3], [2 / 3]),
        ("crps_fair", Form.UNIFORM, NUMERIC, [0, 3], [0], [1]),
        ("log", Form.NORMAL, NUMERIC, [0, 1], [2], [2 + log(sqrt(2 * pi))]),
        ("dss", Form.SAMPLES, NUMERIC, [1, 5], [7], [4 + log(4)]),
        ("dss", Form.POISSON, NUMERIC, [4], [7], [2.25 + log(4)]),
        ("absolute_error", Form.SAMPLES, NUMERIC, [1, 2, 8, 9], [0], [2]),
        ("absolute_error", Form.QUANTILES, at(0.1, 0.5), [1, 4], [0], [4]),
        ("absolute_error", Form.EXPONENTIAL, NUMERIC, [1], [0], [log(2)]),
        ("squared_error", Form.SAMPLES, NUMERIC, [1, 2, 9], [1], [9]),
        ("squared_error", Form.SAMPLES, NUMERIC, [0.1, 0.1, 0.1], [0.1], [0]),
        ("overall", Form.PROBABILITY, BINARY, [0.7], [1], [0.09]),
        ("overall", Form.SAMPLES, NUMERIC, [3, 9], [4], [1.5]),
        ("overall", Form.SAMPLES, at(0.5), [3, 9], [4], [1]),
    ],
)
def test_by_hand(score, rule, form, shape, numbers, outcomes, expected):
    assert score(rule, form, shape, numbers, outcomes).tolist() == exactly(expected)


@pytest.mark.parametrize(
    ("rule", "form", "shape", "numbers"),
    [
        ("rps", Form.PROBABILITIES, THREE, [0.2, 0.5, 0.3]),
        ("crps", Form.PROBABILITY, BINARY, [0.5]),
        ("brier", Form.POINT, NUMERIC, [0.5]),
        ("log", Form.SAMPLES, NUMERIC, [1, 2]),
        ("crps", Form.QUANTILES, at(0.5), [1]),
        ("crps", Form.STUDENT_T, NUMERIC, [1, 0, 1]),
        ("crps_fair", Form.POINT, NUMERIC, [1]),
        ("wis", Form.SAMPLES, NUMERIC, [1, 2]),
        ("interval", Form.QUANTILES, at(0.1, 0.5, 0.8), [1, 2, 3]),
        ("dss", Form.SAMPLES, NUMERIC, [0.1, 0.1, 0.1]),
        ("dss", Form.STUDENT_T, NUMERIC, [2, 0, 1]),
        ("absolute_error", Form.QUANTILES, at(0.25, 0.75), [1, 2]),
        ("squared_error", Form.QUANTILES, at(0.5), [1]),
    ],
)
def test_a_score_that_does_not_exist_is_marked(score, rule, form, shape, numbers):
    assert np.isnan(score(rule, form, shape, numbers, [1])).all()


def test_the_parts_of_the_weighted_interval_score():
    q = np.tile([1.0, 2, 4, 7, 9], (3, 1))
    parts = quantiles.wis_parts(q, np.array([11.0, 4, 0]), FIVE_LEVELS)
    assert parts == exactly(np.array([[0.82, 0, 3.8], [0.82, 0, 0], [0.82, 2, 0]]))
    assert np.isnan(quantiles.wis_parts(q, np.zeros(3), (0.1, 0.2, 0.5, 0.75, 0.9))).all()


@pytest.mark.parametrize("levels", [(0.5,), (0.05, 0.95), FIVE_LEVELS, (0.07, 0.3, 0.7, 0.93)])
def test_the_parts_sum_to_the_weighted_interval_score(score, rng, levels):
    q, y = np.sort(rng.normal(size=(100, len(levels)))), rng.normal(size=100)
    wis = score("wis", Form.QUANTILES, at(*levels), q, y)
    assert quantiles.wis_parts(q, y, levels).sum(axis=1) == exactly(wis)


def test_coverage_includes_the_ends():
    q, y = np.array([[2.0, 6], [2, 6], [0, 0], [2, 6]]), np.array([2.0, 6, 0, 7])
    assert quantiles.covered(q, y, (0.1, 0.9), 0.8).tolist() == [1, 1, 1, 0]
    assert np.isnan(quantiles.covered(q, y, (0.1, 0.9), 0.9)).all()


def test_the_interval_level_chooses_the_interval(score):
    forecast = Form.QUANTILES, at(*FIVE_LEVELS), [1, 2, 4, 7, 9], [11]
    for level, expected in [(None, 28), (0.8, 28), (0.5, 21), (0.9, nan)]:
        assert score("interval", *forecast, interval_level=level)[0] == exactly(expected)


def test_a_floor_caps_the_log_score(score):
    scores = score("log", Form.PROBABILITY, BINARY, [[0], [1], [0.5]], [1, 0, 1], floor=0.01)
    assert scores.tolist() == exactly([log(100), log(100), log(2)])


def test_log1p_scores_the_transformed_values_and_leaves_out_negative_ones(score):
    q = [[0, 3, 7], [-2, 4, 6], [0, 3, 7]]
    scores = score("wis", Form.QUANTILES, at(0.25, 0.5, 0.75), q, [5, 5, -0.5], log1p=True)
    by_hand = (0.25 * log(6) + 0.5 * log(6 / 4) + 0.25 * log(8 / 6)) * 2 / 3
    assert scores.tolist() == exactly([by_hand, nan, nan])


@pytest.mark.parametrize("rule", ["crps", "crps_fair", "wis", "dss", "squared_error"])
def test_a_large_offset_changes_nothing(score, rng, rule):
    x, y = np.sort(rng.integers(100, size=(50, 7))), rng.integers(100, size=50)
    near, far = (score(rule, Form.SAMPLES, at(0.1, 0.9), x + c, y + c) for c in (0, 10**15))
    assert far == exactly(near)


def test_the_quantiles_of_samples_are_exact_at_every_percent():
    levels = [percent / 100 for percent in range(1, 100)]
    assert samples.quantile_positions(100, levels).tolist() == list(range(99))
    assert samples.quantile_positions(100_000, [1e-9, 1 - 1e-9]).tolist() == [0, 99_999]


def test_the_crps_of_samples_needs_no_matrix_of_pairs(score):
    # Evenly spread over 0 to 1, which scores 1/3 at either end and 1/12 in the middle.
    x = (np.arange(1_000_001) + 0.5) / 1_000_001
    assert score("crps", Form.SAMPLES, NUMERIC, x, [0])[0] == pytest.approx(1 / 3)
    assert score("crps", Form.SAMPLES, NUMERIC, x, [0.5])[0] == pytest.approx(1 / 12, rel=1e-5)


def test_mixed_forms_and_shapes_keep_their_rows():
    forecasts = Forecasts.of(
        [
            (Form.SAMPLES, [3, 9]),
            (Form.PROBABILITY, [0.7]),
            (Form.WITHDRAWAL, []),
            (Form.UNIFORM, [4, 7]),
            (Form.SAMPLES, [3, 9]),
            (Form.POINT, [0]),
        ]
    )
    event, shapes = np.array([0, 1, 1, 0, 2, 0]), [BINARY, NUMERIC, at(0.5)]
    pairs = Pairs(forecasts, event, shapes, np.array([1, 0, 2]), np.array([4.0, 1, 4]))
    assert RULES["overall"].score(pairs, Options()).tolist() == exactly([1.5, 0.09, nan, 1, 1, 4])


@pytest.mark.parametrize("rows", [[0, 1, 2, 3], [1, 2], [0, 2, 1, 3], [3, 0], [2, 2], []])
def test_any_choice_of_forecasts_keeps_its_own_numbers(rows):
    forecasts = Forecasts.dense(Form.SAMPLES, np.array([[1.0, 1], [2, 2], [3, 3], [4, 4]]))
    event = np.zeros(4, dtype=int)
    pairs = Pairs(forecasts, event, [NUMERIC], event[:1], np.zeros(1))[np.array(rows, dtype=int)]
    assert RULES["crps"].score(pairs, Options()).tolist() == [row + 1 for row in rows]
