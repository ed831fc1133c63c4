import numpy as np
import pytest
from pytest import approx

from baserate.evaluation.ranking import methods
from baserate.evaluation.ranking.bootstrap import Buckets
from baserate.evaluation.scores.cells import Cells, Weights


def cells_of(matrix, weight):
    row, event = np.nonzero(~np.isnan(matrix))
    bounds = np.searchsorted(row, np.arange(len(matrix) + 1))
    return Cells(bounds, event, matrix[row, event], Weights(weight), np.ones(len(weight)))


def drawn(entrants, events, filled):
    random = np.random.default_rng(3)
    matrix = random.gamma(2, 1, (entrants, events))
    matrix[random.random(matrix.shape) > filled] = np.nan
    return matrix, random.uniform(0.5, 2, events)


@pytest.mark.parametrize("ranking", [methods.pairwise, methods.adjusted])
@pytest.mark.parametrize("shape", [(8, 50, 0.5), (300, 2000, 0.008)])
def test_blocks_and_sparse_matrices_change_nothing(monkeypatch, ranking, shape):
    cells, field = cells_of(*drawn(*shape)), np.ones(shape[0], dtype=bool)
    monkeypatch.setattr(methods, "SPARSE_BELOW", 0)
    whole = ranking(cells, field)
    monkeypatch.setattr(methods, "SPARSE_BELOW", 0.01)
    monkeypatch.setattr(methods, "BLOCK_CELLS", shape[0] * shape[1] // 3)
    blocked = ranking(cells, field)
    assert blocked.score == approx(whole.score, nan_ok=True) and blocked.terms == approx(
        whole.terms
    )


def test_adjusted_is_the_least_squares_fit():
    matrix, weight = drawn(6, 40, 0.7)
    row, event = np.nonzero(~np.isnan(matrix))
    root = np.sqrt(weight[event])
    design = np.hstack([np.eye(6)[row], np.eye(40)[event]]) * root[:, None]
    effects = np.linalg.lstsq(design, matrix[row, event] * root)[0]
    found = methods.adjusted(cells_of(matrix, weight), np.ones(6, dtype=bool))
    assert found.score == approx(effects[:6] + np.average(effects[6:], weights=weight))


def test_pairwise_terms_are_the_derivative_in_an_event_weight():
    matrix, weight = drawn(6, 40, 0.7)
    cells, field = cells_of(matrix, weight), np.ones(6, dtype=bool)
    before = methods.pairwise(cells, field)
    after = methods.pairwise(cells_of(matrix, weight * np.exp(1e-6 * (np.arange(40) == 7))), field)
    slope = np.log(after.score / before.score) / 1e-6
    assert cells.sums(before.terms * (cells.event == 7)) == approx(slope, abs=1e-6)


def test_dealing_events_into_lots_keeps_the_spread():
    # Alternate events pull opposite ways, which lots taken in order would mistake for spread.
    terms = np.random.default_rng(4).standard_normal(20_480) + np.tile([1, -1], 10_240)
    each = np.arange(len(terms))
    lots = Buckets.of(each, each, np.array([0, len(terms)]))
    assert lots.reweighted(terms).std() == approx(np.sqrt(2 * len(terms)), rel=0.12)
    # Surprises that all pull one way still add up as independent ones do.
    assert lots.perturbed(np.ones(len(terms))).std() == approx(np.sqrt(len(terms)), rel=0.25)


def test_few_observations_spread_as_students_t_says():
    terms = np.random.default_rng(5).standard_normal(10)
    means = Buckets.of(np.arange(10), np.arange(10), np.array([0, 10])).reweighted(terms / 10)
    assert 1.96 * means.std() == approx(2.262 * terms.std(ddof=1) / np.sqrt(10), rel=0.1)
