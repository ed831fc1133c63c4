"""A few seeded trials of each world in benchmarks/fairness.py, which measures them in full."""

import numpy as np
import pytest
from scipy.stats import binom

from benchmarks import fairness

PROMISED = [world for world in fairness.WORLDS if (world.least, world.most) != (0, 1)]


@pytest.mark.parametrize("world", PROMISED, ids=lambda world: world.setting)
def test_a_promise_is_kept(world, demo_server):
    trials = min(world.trials // 40, 50) + 1
    count = trials * fairness.rate(world, np.random.default_rng(0), demo_server, trials)
    # A rate that is just as promised would give a count outside these once in a hundred times.
    assert binom.ppf(0.01, trials, world.least) <= count <= binom.ppf(0.99, trials, world.most)


def test_looking_often_does_get_a_verdict_that_is_not_proven():
    """The worlds can tell: what `proven` withstands fools a plain verdict."""
    random = np.random.default_rng(0)
    looks = [fairness.equals_at_each_look(random) for _ in range(24)]
    assert sum(each.sign.any() for each in looks) >= 5
    assert not any(each.proven.any() for each in looks)
