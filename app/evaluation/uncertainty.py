"""How far a difference, or a rank, could move had other events been asked."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import ndtri, stdtrit

from app.scoring import cores
from app.scoring.arrays import Floats, Ints, ratio, run_sums

MIN_OBSERVATIONS = 10
RESAMPLES = 400
# More observations than this are dealt at random into this many lots, which are then reweighted.
# A lot's sum varies as its members do, so the ranges are the same at a fraction of the cost.
LOTS = 512
RUNS_AT_ONCE = 512
# Ranking this many entrants in every resample takes about a second.
MAX_RESAMPLED_ENTRANTS = 40_000
# Differences whose squares overflow are measured in this unit.
HUGE = 2.0**400


@dataclass(frozen=True)
class Paired:
    mean: Floats
    se: Floats
    observations: Ints


def paired(difference: Floats, weight: Floats | None, cluster: Ints | None, bounds: Ints) -> Paired:
    """Return the mean of each run of differences, with its clustered standard error.

    Differences with equal `cluster` are one observation; None makes each its own. The standard
    error is NaN below two observations, and where a difference is infinite.
    """
    counts, observed = np.diff(bounds), bounds
    total = counts.astype(np.float64) if weight is None else run_sums(weight, bounds)
    with np.errstate(invalid="ignore", over="ignore"):
        mean = ratio(run_sums(difference if weight is None else difference * weight, bounds), total)
        residual: NDArray[Any] = np.repeat(mean, counts)
        residual -= difference
        if weight is not None:
            residual *= weight
        if cluster is not None and len(cluster):
            sums = csr_array((residual, cluster, bounds), copy=True)
            sums.sum_duplicates()
            residual, observed = sums.data, sums.indptr
        observations = np.diff(observed)
        squares = run_sums(np.square(residual, out=residual), observed)
        se = ratio(np.sqrt(ratio(squares * observations, np.maximum(observations - 1.0, 0))), total)
    if (overflowed := np.isinf(se)).any():
        se[overflowed] = HUGE * paired(difference / HUGE, weight, cluster, bounds).se[overflowed]
    return Paired(mean, se, observations)


def lots(cluster: Ints) -> Ints:
    """Deal clusters, numbered from 0, into the lots that are reweighted together."""
    count = int(cluster.max()) + 1
    return cluster if count <= LOTS else np.random.default_rng(0).permutation(count)[cluster] % LOTS


def reweighted_sums(terms: Floats, lot: Ints, count: int, bounds: Ints) -> Floats:
    """Return each run's sum of terms under each seeded reweighting: resamples × runs."""
    weights, sums = _random_weights(count), np.empty((RESAMPLES, len(bounds) - 1))

    def add_up(first: int) -> None:
        some = bounds[first : first + RUNS_AT_ONCE + 1]
        own, runs = slice(some[0], some[-1]), len(some) - 1
        by_lot = csr_array(
            (terms[own], lot[own], (some - some[0]).astype(lot.dtype)), (runs, count)
        )
        sums[:, first : first + runs] = weights @ by_lot.toarray().T

    cores.each(add_up, range(0, len(bounds) - 1, RUNS_AT_ONCE), size=len(terms))
    return sums


def middle_ranks(scores: Floats) -> tuple[Ints, Ints]:
    """Return the middle 95% of each column's ranks within the rows."""
    parts = cores.in_parts(lambda rows: _ranks_in_rows(scores[rows]), len(scores), size=scores.size)
    ranks = np.ascontiguousarray(np.vstack(parts).T)
    ranks.sort(axis=1)
    tail = round(0.025 * len(scores))
    return ranks[:, tail], ranks[:, -1 - tail]


def _ranks_in_rows(scores: Floats) -> Ints:
    """Rank within each row. Scores that agree to about 11 digits tie."""
    # With its column in its last bits, a score sorts three times faster than `argsort` finds it.
    rows, columns = scores.shape
    low_bits = (1 << columns.bit_length()) - 1
    tagged = np.nan_to_num(scores, nan=np.finfo(float).max).view(np.int64) & ~low_bits
    tagged |= np.arange(columns)
    tagged.view(np.float64).sort(axis=1)
    ordered = (tagged & ~low_bits).view(np.float64)
    place = np.tile(np.arange(1, columns + 1, dtype=np.int32), (rows, 1))
    if (tied := ordered[:, 1:] == ordered[:, :-1]).any():
        place[:, 1:][tied] = 0
        np.maximum.accumulate(place, axis=1, out=place)
    ranks = np.empty(scores.size, dtype=np.int32)
    ranks[(tagged & low_bits) + columns * np.arange(rows)[:, None]] = place
    return ranks.reshape(rows, columns)


@lru_cache(maxsize=8)
def _random_weights(count: int) -> Floats:
    """Draw the Bayesian bootstrap's weights: positive, so that no entrant loses all its events.

    With few observations that bootstrap is too sure of itself, so the weights are spread until a
    mean varies as much as its Student's t interval says. They average 1, and so leave alone
    whatever every event has in common.
    """
    widening = (stdtrit(count - 1, 0.975) / ndtri(0.975)) ** 2
    concentration = ((count - 1) / widening - 1) / count
    return count * np.random.default_rng(1).dirichlet(np.full(count, concentration), RESAMPLES)
