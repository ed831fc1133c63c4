"""No report beats the true belief in expectation, under any rule that a board may rank by.

A belief has finitely many outcomes, so each expectation is an exact sum.
"""

import numpy as np
import pytest

from baserate.scoring.distributions import FAMILIES
from baserate.scoring.forecasts import Form, Shape
from baserate.scoring.rules import RULES, Options

SHAPES = {
    "binary": Shape("binary"),
    "categorical": Shape("categorical", 3),
    "ordered": Shape("categorical", 5, ordered=True),
    "numeric": Shape("numeric"),
    "levels": Shape("numeric", levels=(0.1, 0.25, 0.5, 0.9)),
}
RANKED = [
    (rule.name, kind)
    for rule in RULES.values()
    for kind, shape in SHAPES.items()
    if rule.gamed_by is None and rule.fits(shape, Options())
]
# No level is a multiple of 1/7, so a belief of seven samples has unique quantiles.
ATOMS, RIVALS, ROUNDING = 7, 60, 1e-12


def expected_losses(score, rule, form, shape, reports, outcomes, chances):
    rows = np.repeat(reports, len(outcomes), axis=0)
    scores = score(rule, form, shape, rows, np.tile(outcomes, len(reports)))
    return scores.reshape(len(reports), -1) @ chances


def discrete_regrets(score, rng, rule, shape):
    """What lies, from slight to wild, cost in expectation. Some beliefs rule a category out."""
    size = shape.size or 2
    belief = rng.dirichlet(np.ones(size))
    belief[0] *= rng.random() < 0.8
    belief /= belief.sum()
    share = np.geomspace(0.01, 1, RIVALS)[:, None]
    lies = (1 - share) * belief + share * rng.dirichlet(np.ones(size), RIVALS)
    reports, form = np.vstack([belief, lies]), Form.PROBABILITIES
    if shape.kind == "binary":
        reports, form = reports[:, 1:], Form.PROBABILITY
    possible = np.flatnonzero(belief)
    losses = expected_losses(score, rule, form, shape, reports, possible, belief[possible])
    return losses[1:] - losses[0]


def numeric_regrets(score, rng, rule, shape):
    """What it costs to report other samples, or any other form, for a belief of samples."""
    belief = np.sort(rng.gamma(2, 2, ATOMS))
    noise = rng.normal(size=(RIVALS, ATOMS)) * np.geomspace(0.01, 5, RIVALS)[:, None]
    stretched = belief.mean() + np.array([[0], [0.5], [0.9], [1.1], [2]]) * (belief - belief.mean())
    reports = [
        (Form.SAMPLES, np.vstack([belief, np.sort(belief + noise), stretched + 1e-3])),
        (Form.SAMPLES, np.sort(rng.gamma(2, 2, (RIVALS, 2)))),
        (Form.POINT, rng.gamma(2, 2, (RIVALS, 1))),
    ]
    if RULES[rule].reading(shape) == "levels":
        reports.append((Form.QUANTILES, np.sort(rng.gamma(2, 2, (RIVALS, len(shape.levels))))))
    name = rng.choice(list(FAMILIES))
    parameters = np.sort(rng.uniform(1.1, 6, (5, len(FAMILIES[name].parameters))))
    reports.append((Form[name.upper()], parameters))
    chances = np.full(ATOMS, 1 / ATOMS)
    losses = np.concatenate(
        [expected_losses(score, rule, form, shape, rows, belief, chances) for form, rows in reports]
    )
    return losses[1:] - losses[0]


def least_regret(score, rng, rule, kind):
    shape = SHAPES[kind]
    regrets = numeric_regrets if shape.kind == "numeric" else discrete_regrets
    return np.min([regrets(score, rng, rule, shape) for _ in range(30)])


def test_every_rule_that_ranks_is_covered():
    assert {rule for rule, _ in RANKED} == set(RULES) - {"crps_fair", "dss", "zero_one"}


@pytest.mark.parametrize(("rule", "kind"), RANKED)
def test_honesty_is_best(score, rng, rule, kind):
    margin = ROUNDING if RULES[rule].strictly_proper else -ROUNDING
    assert least_regret(score, rng, rule, kind) > margin


@pytest.mark.parametrize("kind", ["binary", "categorical"])
def test_zero_one_is_proper_but_not_strictly(score, rng, kind):
    assert abs(least_regret(score, rng, "zero_one", kind)) < ROUNDING
    assert not RULES["zero_one"].strictly_proper


def test_the_fair_crps_rewards_a_lie(score, rng):
    regrets = numeric_regrets(score, rng, "crps_fair", SHAPES["numeric"])
    # A point has no fair score.
    assert np.nanmin(regrets) < -0.1


def test_dss_rewards_a_spike_without_bound(score):
    assert score("dss", Form.NORMAL, SHAPES["numeric"], [0, 1e-100], [0])[0] < -400


@pytest.mark.parametrize("rule", ["crps", "log"])
@pytest.mark.parametrize("name", FAMILIES)
def test_the_true_parameters_are_best(score, rule, name):
    family = FAMILIES[name]
    truth = np.array([3.0, 5.0, 2.0] if name != "lognormal" else [1, 0.5])[: len(family.parameters)]
    nudges = np.vstack([0 * truth, *(step * np.eye(len(truth)) for step in (-0.1, 0.1))])
    # Evenly spaced quantiles stand for the belief.
    outcomes = family.quantile((np.arange(2000) + 0.5) / 2000, *truth)
    reports, chances = truth * (1 + nudges), np.full(2000, 1 / 2000)
    form, shape = Form[name.upper()], SHAPES["numeric"]
    losses = expected_losses(score, rule, form, shape, reports, outcomes, chances)
    assert (losses[1:] > losses[0]).all()
