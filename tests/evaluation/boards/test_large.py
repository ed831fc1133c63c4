"""Boards past every size at which threads, chunks and shortcuts begin.

The expected values follow docs/ranking.md, on a matrix of entrants by events with NaN for a skip.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scoringrules
import sklearn
from numpy.testing import assert_allclose
from sklearn.isotonic import isotonic_regression
from sklearn.metrics import roc_auc_score

import baserate
from baserate.evaluation.benchmarks import base_rate, building, crowd
from baserate.evaluation.ranking import bootstrap
from baserate.evaluation.scores import table
from baserate.scoring import forecasts, parallel

# Past this length, `scoring/arrays.py` and `scoring/forms.py` look for a column of one value.
SHORTCUTS = 1000
LEVELS = np.array([0.025, 0.05, 0.25, 0.5, 0.75, 0.95, 0.975])
INTERVALS = {"coverage_95": (0, 6), "coverage_90": (1, 5), "coverage_50": (2, 4)}
# Each is a size at which work is shared or cut up. `BUCKETS` is not: it changes what is drawn.
THRESHOLDS = [
    (parallel, "WORTH_SHARING"),
    (parallel, "PART_NUMBERS"),
    (table, "CHUNK_CELLS"),
    (forecasts, "BLOCK_NUMBERS"),
    (bootstrap, "ROWS_AT_ONCE"),
    (crowd, "AT_ONCE"),
    (base_rate, "WINDOWS_AT_ONCE"),
]


class Case(NamedTuple):
    frame: pl.DataFrame
    keywords: dict
    expected: pd.DataFrame

    def board(self):
        return baserate.score(self.frame, include="crowd", **self.keywords)


def names(entrants):
    return [f"team-{at}" for at in range(entrants)]


def frame_of(answered, by_event, by_cell):
    """Return a row for each answer, from columns by event and matrices by entrant and event."""
    entrant, event = np.nonzero(answered)
    return pl.DataFrame(
        {
            "entrant": pl.Series(names(len(answered))).gather(entrant),
            "event": pl.Series([f"e{at}" for at in range(answered.shape[1])]).gather(event),
            **{name: column[event] for name, column in by_event.items()},
            **{name: matrix[answered] for name, matrix in by_cell.items()},
        }
    )


def days(numbers):
    return np.datetime64("2015-01-01", "us") + numbers * np.timedelta64(1, "D")


def means(values, weight):
    return np.nansum(values * weight, axis=1) / (~np.isnan(values) @ weight)


def common_fields(loss, skip, weight, cluster):
    """Return what every board has. The last two rows of `loss` are the crowd and `base-rate`."""
    gap = loss - loss[-1]
    shared = ~np.isnan(gap)
    own, theirs = (means(np.where(shared, side, np.nan), weight) for side in (loss, loss[-1]))
    spread = pd.DataFrame((weight * (gap - (own - theirs)[:, None])).T).groupby(cluster)
    count = (spread.count() > 0).sum().to_numpy()
    variance = count / (count - 1) * np.square(spread.sum()).sum().to_numpy()
    score = means(np.where(np.isnan(loss), skip, loss), weight)
    fields = {
        "score": score,
        "rank": 1 + (score < score[:, None]).sum(axis=1),
        "mean": means(loss, weight),
        "answered": (~np.isnan(loss)).sum(axis=1),
        "skill": 1 - own / theirs,
        "difference": own - theirs,
        "difference_se": np.sqrt(variance) / (shared @ weight),
    }
    return pd.DataFrame(fields, index=[*names(len(loss) - 2), "crowd", "base-rate"])


def binary_fields(said, y, weight):
    answered = ~np.isnan(said)
    p, y, w = said[answered], y[answered], weight[answered]
    tie = np.unique(p, return_inverse=True)[1]
    mass = np.bincount(tie, w)
    fitted = isotonic_regression(np.bincount(tie, w * y) / mass, sample_weight=mass)[tie]
    mean, repaired, unc = (
        np.average((each - y) ** 2, weights=w) for each in (p, fitted, np.average(y, weights=w))
    )
    auc = roc_auc_score(y, p, sample_weight=w)
    return {"mcb": mean - repaired, "dsc": unc - repaired, "unc": unc, "auc": auc}


def binary_board(said, y, stand_in, weight, cluster):
    frequency = np.full(len(y), np.average(y, weights=weight))
    said = np.vstack([said, np.nanmedian(said, axis=0), frequency])
    expected = common_fields((said - y) ** 2, (stand_in - y) ** 2, weight, cluster)
    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        own = [binary_fields(row, y, weight) for row in said]
    return expected.join(pd.DataFrame(own, index=expected.index))


def binary_world(random, entrants, events):
    chance = random.beta(2, 3, events)
    noise = random.uniform(0.02, 0.4, (entrants, 1)) * random.normal(size=(entrants, events))
    return np.clip(chance + noise, 0, 1), (random.random(events) < chance).astype(int)


def dense():
    """Everybody answers everything, in order, in whole percentages and with no times."""
    said, y = binary_world(np.random.default_rng(1), entrants=270, events=1150)
    said = said.round(2)
    frame = frame_of(np.ones(said.shape, bool), {"outcome": y}, {"probability": said})
    return Case(frame, {}, binary_board(said, y, np.nan, np.ones(len(y)), np.arange(len(y))))


def sparse():
    """Shuffled rows, with skips and weights. Each day resolves a cluster of two events."""
    random = np.random.default_rng(2)
    said, y = binary_world(random, entrants=760, events=1100)
    answered = random.random(said.shape) < random.uniform(0.1, 0.7, (len(said), 1))
    weight, day = random.uniform(0.2, 5, len(y)), random.permutation(len(y)) // 2
    by_event = {"outcome": y, "weight": weight, "day": day, "resolved_at": days(day)}
    frame = frame_of(answered, by_event, {"probability": said})
    earlier = day < day[:, None]
    stand_in = (earlier @ y + 1) / (earlier.sum(axis=1) + 2)
    expected = binary_board(np.where(answered, said, np.nan), y, stand_in, weight, day)
    return Case(frame[random.permutation(len(frame))], {"cluster": "day"}, expected)


def wis(y, quantiles):
    return scoringrules.crps_quantile(y, quantiles, LEVELS, backend="numpy")


def latest_quantiles(outcomes):
    return np.quantile(outcomes[-100:], LEVELS, method="inverted_cdf")


def first_skip(y, losses):
    """Return what a skip scores on the first event, which has no earlier outcome."""
    worst_sane = losses[losses <= 10 * np.quantile(losses, 0.5, method="lower")].max()
    others, zero = wis(y[[0, 0]], np.array([latest_quantiles(y[1:]), 0 * LEVELS]))
    return max(others, min(worst_sane, 10 * max(others, zero)))


def wis_fields(said, y):
    """Return each forecast's parts, from the interval form of the score, and what it covers."""
    lower, median, upper = said[..., :3], said[..., 3], said[..., :3:-1]
    too_high, too_low = np.maximum(lower - y[:, None], 0), np.maximum(y[:, None] - upper, 0)
    parts = {
        "dispersion": (upper - lower) @ LEVELS[:3],
        "overprediction": too_high.sum(axis=-1) + np.maximum(median - y, 0) / 2,
        "underprediction": too_low.sum(axis=-1) + np.maximum(y - median, 0) / 2,
    }
    covered = {
        name: np.where(np.isnan(median), np.nan, (said[..., low] <= y) & (y <= said[..., high]))
        for name, (low, high) in INTERVALS.items()
    }
    return {name: part / 3.5 for name, part in parts.items()} | covered


def quantile():
    """One event a day, with skips. Numbers are rounded, so some outcomes lie on an end."""
    random, entrants, events = np.random.default_rng(3), 260, 2650
    truth = random.normal(50, 10, events)
    y = (truth + random.normal(0, 3, events)).round(1)
    centre = truth + random.normal(random.normal(0, 2, (entrants, 1)), 2, (entrants, events))
    offsets = random.uniform(1, 6, (entrants, 1, 1)) * [-2, -1.6, -0.7, 0, 0.7, 1.6, 2]
    said = (centre[..., None] + offsets).round(1)
    answered = random.random(centre.shape) < random.uniform(0.2, 0.75, (entrants, 1))
    columns = {level: f"q{at}" for at, level in enumerate(LEVELS.tolist())}
    by_cell = {name: said[..., at] for at, name in enumerate(columns.values())}
    frame = frame_of(answered, {"outcome": y, "resolved_at": days(np.arange(events))}, by_cell)

    said[~answered] = np.nan
    stand_in = [np.nan * LEVELS, *(latest_quantiles(y[:at]) for at in range(1, events))]
    said = np.concatenate([said, [np.nanmedian(said, axis=0), stand_in]])
    loss, weight = wis(np.broadcast_to(y, said.shape[:2]), said), np.ones(events)
    skip = np.append(first_skip(y, loss[:-2, 0][answered[:, 0]]), loss[-1, 1:])
    own = {name: means(values, weight) for name, values in wis_fields(said, y).items()}
    expected = common_fields(loss, skip, weight, np.arange(events)).assign(**own)
    return Case(frame, {"level_columns": columns}, expected)


@pytest.fixture(scope="module", params=[dense, sparse, quantile])
def case(request):
    return request.param()


@pytest.fixture(scope="module")
def board(case):
    return case.board()


def test_the_board_is_past_every_threshold(case):
    frame, answered = case.frame, case.expected["answered"].iloc[:-2]
    assert len(frame) > max(parallel.WORTH_SHARING, parallel.PART_NUMBERS)
    assert len(frame) > max(forecasts.BLOCK_NUMBERS, crowd.AT_ONCE)
    # Chunks hold whole rows, so a second one needs a row that starts past the first.
    assert len(frame) - answered.max() > table.CHUNK_CELLS
    assert len(answered) > bootstrap.ROWS_AT_ONCE
    assert frame["event"].n_unique() > SHORTCUTS
    assert frame[case.keywords.get("cluster", "event")].n_unique() > bootstrap.BUCKETS
    # These two take so many entrants, or so many numeric events, that one board each passes them.
    if "cluster" in case.keywords:
        assert len(answered) * bootstrap.RESAMPLES > parallel.PART_NUMBERS
    if "level_columns" in case.keywords:
        assert frame["event"].n_unique() - building.MOST_RECENT > building.WINDOWS_AT_ONCE


def test_every_row_matches_an_independent_calculation(case, board):
    found = pd.DataFrame(board.rows).set_index("entrant")
    assert sorted(found.index) == sorted(case.expected.index)
    assert found["rank"].is_monotonic_increasing
    for field, expected in case.expected.items():
        values = found.loc[expected.index, field].to_numpy(float)
        assert_allclose(values, expected, rtol=1e-9, atol=1e-12, equal_nan=False, err_msg=field)


def test_threads_and_chunks_change_nothing(case, board, monkeypatch):
    for module, name in THRESHOLDS:
        monkeypatch.setattr(module, name, 2**30)
    monkeypatch.setattr(parallel, "_spare", None)  # Any use of the second thread now fails.
    plain = case.board()
    assert vars(plain) | {"rows": None} == vars(board) | {"rows": None}
    assert all(row["rank_low"] and row["rank_high"] for row in board.rows)
    assert any(row["rank_low"] < row["rank_high"] for row in board.rows)
    for ours, theirs in zip(board.rows, plain.rows, strict=True):
        # Sums that start at another row may round differently. Nothing else may differ.
        rounded = {
            field: pytest.approx(value, rel=1e-11, abs=1e-14)
            for field, value in theirs.items()
            if isinstance(value, float)
        }
        assert ours == theirs | rounded
