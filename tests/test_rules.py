"""`baserate.rules` on plain arrays, against scoringrules and by hand."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scoringrules as sr
from numpy.testing import assert_allclose

from baserate import Invalid, rules
from baserate.scoring.rules import RULES

N, LEVELS = 120_000, np.array([0.1, 0.5, 0.9])


def test_each_rule_has_a_function_with_its_formula_source_and_example():
    assert set(rules.__all__) == {name for name, rule in RULES.items() if not rule.across_kinds}
    for name in rules.__all__:
        assert all(part in getattr(rules, name).__doc__ for part in ("Formula:", "Source:", ">>>"))


def test_long_arrays_agree_with_scoringrules():
    random = np.random.default_rng(0)
    p, y, x = random.random(N), random.normal(size=N), random.normal(size=(N, 3))
    hit, q = (random.random(N) < p).astype(int), np.sort(x)
    given = x.copy()
    assert_allclose(rules.brier(p, hit), sr.brier_score(hit, p))
    assert_allclose(rules.log(p, hit), sr.log_score(hit, p))
    assert_allclose(rules.crps(x, y), sr.crps_ensemble(y, x, estimator="nrg"))
    assert_allclose(rules.crps_fair(x, y), sr.crps_ensemble(y, x, estimator="fair"), atol=1e-12)
    normal = {"family": "normal", "mean": x[:, 0], "sd": 2}
    assert_allclose(rules.crps(normal, y), sr.crps_normal(y, x[:, 0], 2))
    assert_allclose(rules.log(normal, y), sr.logs_normal(y, x[:, 0], 2))
    pinball = sr.quantile_score(y[:, None], q, LEVELS).mean(axis=1)
    assert_allclose(rules.pinball(q, y, LEVELS), pinball)
    assert_allclose(rules.wis(q[:, ::-1], y, LEVELS[::-1]), 2 * pinball)
    assert_allclose(
        rules.interval(q[:, 0], q[:, 2], y, 0.8), sr.interval_score(y, q[:, 0], q[:, 2], 0.2)
    )
    assert (x == given).all()


@pytest.mark.parametrize("column", [list, np.array, pd.Series, pl.Series])
def test_any_column_will_do(column):
    assert rules.brier(column([0.75, 0.5]), column([True, False])).tolist() == [0.0625, 0.25]


def test_one_forecast_or_one_bare_outcome_is_paired_with_all():
    assert rules.brier(0.25, [0, 1]).tolist() == [0.0625, 0.5625]
    assert rules.absolute_error([1, 5], 3).tolist() == [2, 2]
    assert rules.brier([], []).tolist() == []
    assert_allclose(rules.log([0], [1], floor=0.01), [np.log(100)])


@pytest.mark.parametrize(
    ("rule", "arguments", "row", "words"),
    [
        ("brier", ([0.5, 1.5], [1, 0]), 1, "forecast, row 1: a probability must be from 0 to 1"),
        ("brier", ([0.5, np.nan], [1, 0]), 1, "not nan"),
        ("brier", (np.ma.array([0.5, 0.5], mask=[0, 1]), [1, 0]), 1, "not nan"),
        ("brier", (np.append(np.zeros(700_000), 2), 1), 700_000, "not 2"),
        ("brier", ([0.5, 0.5], [1, 2]), 1, "outcome, row 1: must be 0 or 1"),
        ("brier", ([0.5, 0.5], [1, 0, 1]), None, "2 forecasts and 3 outcomes"),
        ("brier", (["0.5"], [1]), None, "only numbers"),
        ("brier", ([[0.5], [0.5]], [1, 0]), None, "two categories"),
        ("brier", ([0.5, 0.5], [[1], [0]]), None, "must be a list"),
        ("brier", ([[0.5, 0.2]], [0]), 0, "sum to 0.7"),
        ("rps", ([[0.5, 0.5]], [2]), 0, "from 0 to 1, not 2"),
        ("crps", ([1, 2, 3], [2]), None, "3 forecasts and 1 outcomes"),
        ("crps", ([[1, 2], [3]], [2, 2]), None, "equal length"),
        ("crps", ([[1, 2]], [np.inf]), 0, "finite"),
        ("crps", ({"family": "normal", "mean": 0, "sd": [1, 0]}, 1), 1, "sd must be above 0"),
        ("crps", ({"family": "normal", "mean": 0}, 1), None, "exactly: mean, sd"),
        ("crps_fair", ([1], [1]), 0, "two samples"),
        ("wis", ([[1, 2], [2, 1]], [0, 0], [0.1, 0.9]), 1, "cross"),
        ("wis", ([[1, 2]], [0], [10, 90]), None, "levels: must lie between"),
        ("wis", ([[1, 2]], [0], [0.5]), None, "each of the 1 levels"),
        ("interval", ([2], [1], [0], 0.9), 0, "lower end is above"),
    ],
)
def test_bad_arrays_are_refused(rule, arguments, row, words):
    with pytest.raises(Invalid, match=words) as caught:
        getattr(rules, rule)(*arguments)
    assert caught.value.row == row
