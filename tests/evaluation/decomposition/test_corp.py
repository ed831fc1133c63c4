from itertools import pairwise

import numpy as np
import pytest
from pytest import approx
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import roc_auc_score

from baserate.evaluation.decomposition.corp import corp
from baserate.evaluation.decomposition.isotonic import grown, pooled
from baserate.scoring.probability import binary_brier


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("decimals", [0, 1, 9])
def test_many_entrants_at_once_match_scikit_learn(weighted, decimals):
    random = np.random.default_rng(decimals)
    bounds = np.cumsum([0, 0, *random.choice([0, 1, 2, 3, 40, 300], 60), 0])
    p = random.random(bounds[-1]).round(decimals)
    y = (random.random(len(p)) < 0.2 + 0.6 * p).astype(float)
    weight = random.uniform(0.1, 5, len(p)) if weighted else np.ones(len(p))
    terms = corp(p, y, weight, bounds, binary_brier)
    for row, (start, end) in enumerate(pairwise(bounds)):
        if start == end:
            assert np.isnan([terms.mean[row], terms.mcb[row], terms.auc[row]]).all()
            continue
        own, seen, w = p[start:end], y[start:end], weight[start:end]
        fitted = IsotonicRegression().fit(own, seen, w).predict(own)
        mean, best, unc = (
            np.average((each - seen) ** 2, weights=w)
            for each in (own, fitted, np.average(seen, weights=w))
        )
        found = [terms.mcb[row], terms.dsc[row], terms.unc[row]]
        assert found == approx([mean - best, unc - best, unc], abs=1e-12)
        auc = roc_auc_score(seen, own, sample_weight=w) if unc > 1e-9 else np.nan
        assert terms.auc[row] == approx(auc, nan_ok=True)


def test_negative_zero_is_zero():
    p, y = np.array([-0.0, 0.0, 0.5]), np.array([1.0, 0.0, 1.0])
    assert corp(p, y, np.ones(3), np.array([0, 3]), binary_brier).auc == approx([0.75])


@pytest.mark.parametrize("decimals", [0, 1, 2, 9])
def test_pools_grown_a_few_forecasts_at_a_time_are_exactly_those_made_afresh(decimals):
    random = np.random.default_rng(decimals)
    run = np.sort(random.choice(8, 1500, p=[0, 0.5, 0.3, 0.002, 0.1, 0, 0.098, 0]))
    p = random.random(len(run)).round(decimals)
    y = (random.random(len(p)) < 0.2 + 0.6 * p).astype(float)
    arrives = np.append(0, random.integers(0, 400, len(run) - 1))

    def so_far(turn):
        there = arrives <= turn
        return p[there], y[there], np.searchsorted(run[there], np.arange(9))

    keys, pools = pooled(*so_far(0)[:2], None, so_far(0)[2])
    for turn in range(1, 400):
        new, (all_p, all_y, bounds) = arrives == turn, so_far(turn)
        keys, pools = grown(keys, pools, p[new], y[new], run[new], bounds)
        afresh = pooled(all_p, all_y, np.ones(len(all_p)), bounds)
        np.testing.assert_equal((keys, tuple(pools)), (afresh[0], tuple(afresh[1])))
