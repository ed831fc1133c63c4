import numpy as np
import pytest

from baserate.scoring.forecasts import Forecasts
from baserate.scoring.pairs import Pairs
from baserate.scoring.rules import RULES, Options


@pytest.fixture
def rng():
    return np.random.default_rng(3)


@pytest.fixture(scope="session")
def score():
    """Score one row of standardised numbers for each outcome, on events of one shape."""

    def score(rule, form, shape, numbers, outcomes, *, log1p=False, **options):
        y = np.array(outcomes, dtype=float)
        matrix = np.atleast_2d(np.array(numbers, dtype=float))
        forecasts = Forecasts.dense(form, np.broadcast_to(matrix, (len(y), matrix.shape[1])))
        event = np.arange(len(y))
        pairs = Pairs(forecasts, event, [shape], np.zeros_like(event), y, log1p)
        return RULES[rule].score(pairs, Options(**options))

    return score
