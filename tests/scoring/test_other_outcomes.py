"""Scores under other outcomes, against the rules themselves on those outcomes."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from baserate.scoring.forecasts import Form, Shape
from baserate.scoring.other_outcomes import OTHER_SCORES
from baserate.scoring.pairs import Block
from baserate.scoring.rules import RULES, Options

RANDOM, OPTIONS = np.random.default_rng(0), Options()
NUMBER = Shape("numeric", levels=(0.1, 0.5, 0.8, 0.9))


def test_every_rule_that_ranks_has_them_but_squared_error():
    ranking = {name for name, rule in RULES.items() if not rule.gamed_by}
    assert OTHER_SCORES.keys() == ranking - {"squared_error"}


@pytest.mark.parametrize("rule", ["brier", "log", "spherical", "rps", "overall"])
def test_each_other_category(rule):
    p, y = RANDOM.dirichlet([5] * 4, 6), np.arange(6.0) % 4
    block = Block(Form.PROBABILITIES, Shape("categorical", 4, True), p, y)
    others = [replace(block, outcome=(y + step) % 4) for step in (1, 2, 3)]
    expected = np.column_stack([RULES[rule].kernel(each, OPTIONS) for each in others])
    assert_allclose(
        OTHER_SCORES[rule](block, OPTIONS), expected, atol=1e-4 if rule == "log" else 1e-14
    )


@pytest.mark.parametrize("rule", ["crps", "pinball", "wis", "interval", "absolute_error"])
@pytest.mark.parametrize(
    ("form", "numbers"),
    [
        (Form.SAMPLES, [[0, 0, 0, 90], [1, 2, 3, 4]]),
        (Form.NORMAL, [[1, 2], [4, 0.5]]),
        (Form.LOGNORMAL, [[0, 0.5], [1, 0.2]]),
        (Form.POISSON, [[0.02], [3]]),
    ],
)
def test_two_forecasts_differ_as_they_do_on_a_far_outcome(rule, form, numbers):
    block = Block(form, NUMBER, np.array(numbers, dtype=float), np.zeros(2))
    far = [RULES[rule].kernel(replace(block, outcome=np.full(2, y)), OPTIONS) for y in (1e4, -1e4)]
    assert_allclose(np.diff(OTHER_SCORES[rule](block, OPTIONS).T), np.diff(far), atol=1e-6)
