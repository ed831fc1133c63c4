"""What must hold for any parameters that the service accepts, from 5e-324 to 1e100."""

from itertools import product

import numpy as np
import pytest

from baserate.scoring.distributions import FAMILIES, bounded, counts, special
from baserate.scoring.forecasts import Forecasts, Form, Shape
from baserate.scoring.pairs import Pairs
from baserate.scoring.quantiles import wis_parts
from baserate.scoring.rules import RULES, Options

N = 3000
pytestmark = pytest.mark.filterwarnings("error")


def magnitudes(rng):
    spans = [10 ** rng.uniform(*span, N) for span in [(-323, 100), (-30, 30), (-3, 8), (-2, 2)]]
    corners = rng.choice([5e-324, 1e-308, 0.5, 1, 1 + 2**-52, 2, 2.0**53, 1e100], N)
    return np.choose(rng.integers(5, size=N), [*spans, corners])


def numbers(rng):
    return magnitudes(rng) * rng.choice([-1, 0, 1, 1], N)


@pytest.fixture(params=FAMILIES)
def case(request):
    """A family's name, wild parameters, and outcomes of which half are near the mean."""
    rng, family = np.random.default_rng(2), FAMILIES[request.param]
    parameters = [
        magnitudes(rng) if name in family.positive else numbers(rng) for name in family.parameters
    ]
    if request.param == "uniform":
        lower, upper = np.sort(parameters, axis=0)
        parameters = [lower, np.nextafter(upper, np.inf)]
    sd = np.sqrt(np.nan_to_num(family.variance(*parameters)))
    near = np.clip(np.nan_to_num(family.mean(*parameters)), -1e100, 1e100) + sd * rng.normal(size=N)
    y = np.where(rng.random(N) < 0.5, numbers(rng), np.clip(near, -1e100, 1e100))
    return request.param, parameters, np.where(rng.random(N) < 0.3, np.floor(y), y)


def test_crps_is_within_a_standard_deviation_of_the_mean_s_error(case):
    name, parameters, y = case
    family = FAMILIES[name]
    crps, mean = family.crps(y, *parameters), family.mean(*parameters)
    assert (crps >= 0).tolist() == (~np.isnan(mean)).tolist()
    sd = np.sqrt(family.variance(*parameters))
    rows = np.isfinite(sd) & np.isfinite(mean)
    error = np.abs(y - mean)[rows]
    rounding = 1e-9 * error + 1e-12 * np.abs(mean[rows]) + 1e-150
    assert (np.abs(crps[rows] - error) <= sd[rows] + rounding).all()


def test_probabilities_are_probabilities(case):
    name, parameters, y = case
    family = FAMILIES[name]
    cdf = family.cdf(y, *parameters)
    assert ((cdf >= 0) & (cdf <= 1)).all()
    assert (family.log(y, *parameters) >= (0 if family.discrete else -np.inf)).all()


def test_quantiles_invert_the_cdf(case):
    name, parameters, _ = case
    family = FAMILIES[name]
    level = np.resize([1e-9, 0.01, 0.3, 0.5, 0.9, 1 - 1e-9], N)
    q = family.quantile(level, *parameters)
    finite = ~np.isinf(q)
    q, level, *parameters = (array[finite] for array in (q, level, *parameters))
    step = 1e-9 * np.abs(q) + 1e-300
    assert (family.cdf(q - step, *parameters) <= level + 1e-7).all()
    assert (family.cdf(q + step, *parameters) >= level - 1e-7).all()


@pytest.mark.parametrize("name", ["beta", "negative_binomial"])
def test_a_quantile_takes_few_trials_of_the_costly_cdf(name, monkeypatch):
    trials = []

    def counted(*arguments):
        cdf = special.beta_cdf(*arguments)
        trials.append(cdf.size)
        return cdf

    for module in (bounded, counts):
        monkeypatch.setattr(module, "beta_cdf", counted)
    levels = np.arange(1, 100) / 100
    for parameters in product([1e-25, 1e-3, 0.5, 40, 1e3, 4e5, 1e8, 1e11, 1e24], repeat=2):
        trials.clear()
        FAMILIES[name].quantile(levels, *parameters)
        assert sum(trials) <= 4 * len(levels), parameters
    levels = 1 - np.arange(1, 100) * 1e-9
    for parameters in [(1e-9, 1e30), (1e30, 1e-9)]:
        trials.clear()
        FAMILIES[name].quantile(levels, *parameters)
        assert sum(trials) <= 4 * len(levels), parameters


@pytest.mark.parametrize("levels", [(0.05, 0.5, 0.95), (1e-9, 0.5, 0.999999999)])
def test_no_rule_gives_nan_where_a_quantile_or_a_mean_overflows(case, levels):
    name, parameters, y = case
    rows = np.arange(300)
    forecasts = Forecasts.dense(Form[name.upper()], np.column_stack(parameters)[rows])
    pairs = Pairs(forecasts, rows, [Shape("numeric", levels=levels)], 0 * rows, y[rows])
    for rule in ("wis", "pinball", "interval", "absolute_error"):
        assert (RULES[rule].score(pairs, Options()) >= 0).all(), rule
    has_mean = ~np.isnan(FAMILIES[name].mean(*parameters))[rows]
    assert (RULES["squared_error"].score(pairs, Options())[has_mean] >= 0).all()
    assert not np.isneginf(RULES["dss"].score(pairs, Options())).any()
    with np.errstate(over="ignore"):
        parts = pairs.map(lambda block: wis_parts(block.quantiles(levels), block.y, levels), 3)
    assert (parts >= 0).all()
