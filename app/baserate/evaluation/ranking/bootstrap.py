"""Resampling for rank ranges: how far ranks would move with other events or other outcomes."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.sparse import csr_array
from scipy.special import ndtri, stdtrit

from baserate.scoring import parallel
from baserate.scoring.arrays import Floats, Ints

RESAMPLES = 400
# With more clusters than this, they are put in this many random buckets, and those are reweighted.
# A bucket's sum varies as its members do, so the ranges are the same at a fraction of the cost.
BUCKETS = 512
# The allowance for unseen outcomes is small on a long record, so fewer buckets are enough for it.
SURPRISE_BUCKETS = 64
ROWS_AT_ONCE = 256
# Ranking this many entrants in every resample takes about a second.
MAX_RESAMPLED_ENTRANTS = 40_000


@dataclass(frozen=True)
class Buckets:
    """A random assignment of clusters, and so of their cells, to `count` buckets.

    Row i has the cells `bounds[i]:bounds[i + 1]`. Each cluster also has a random sign. A cell's
    `slot` is its bucket, plus `count` if its sign is negative.
    """

    count: int
    slot: Ints
    bounds: Ints

    @classmethod
    def of(cls, cluster: Ints, event: Ints, bounds: Ints) -> "Buckets":
        """Assign the cells on these events. `cluster` numbers each event's cluster from 0."""
        clusters, random = int(cluster.max()) + 1, np.random.default_rng(0)
        count = min(clusters, BUCKETS)
        slot = random.permutation(clusters) % count + count * random.integers(2, size=clusters)
        return cls(count, slot.astype(np.int32).take(cluster).take(event), bounds)

    def reweighted(self, terms: Floats) -> Floats:
        """Return each row's sum of terms under each seeded reweighting: resamples × rows."""
        return self._sums(terms, np.add, _bootstrap_weights(self.count))

    def perturbed(self, terms: Floats) -> Floats:
        """Return each row's sums with every cluster's terms times a standard normal number.

        The random signs give a bucket the variance that independent clusters would have.
        """
        count = SURPRISE_BUCKETS if self.count == BUCKETS else self.count
        return self._sums(terms, np.subtract, _normal_weights(count))

    def _sums(self, terms: Floats, signed: np.ufunc, weights: Floats) -> Floats:
        rows = len(self.bounds) - 1
        sums = np.empty((RESAMPLES, rows))

        def add_up(first: int) -> None:
            some = self.bounds[first : first + ROWS_AT_ONCE + 1]
            own, starts = slice(some[0], some[-1]), (some - some[0]).astype(np.int32)
            by_slot = csr_array(
                (terms[own], self.slot[own], starts), (len(some) - 1, 2 * self.count)
            )
            by_sign = by_slot.toarray().reshape(len(some) - 1, 2, -1, weights.shape[1])
            by_bucket = signed(by_sign[:, 0], by_sign[:, 1]).sum(axis=1)
            sums[:, first : first + len(by_bucket)] = weights @ by_bucket.T

        parallel.each(add_up, range(0, rows, ROWS_AT_ONCE), size=len(terms))
        return sums


def middle_ranks(scores: Floats) -> tuple[Ints, Ints]:
    """Return the middle 95% of each column's ranks within the rows."""
    parts = parallel.in_parts(
        lambda rows: _ranks_in_rows(scores[rows]), len(scores), size=scores.size
    )
    ranks = np.ascontiguousarray(np.vstack(parts).T)
    ranks.sort(axis=1)
    tail = round(0.025 * len(scores))
    return ranks[:, tail], ranks[:, -1 - tail]


def _ranks_in_rows(scores: Floats) -> Ints:
    """Rank within each row. Scores that agree to about 11 digits tie."""
    # Storing the column in each score's low bits and sorting is three times faster than `argsort`.
    rows, columns = scores.shape
    low_bits = (1 << columns.bit_length()) - 1
    tagged = np.nan_to_num(scores, nan=np.finfo(float).max).view(np.int64) & ~low_bits
    tagged |= np.arange(columns)
    tagged.view(np.float64).sort(axis=1)
    ordered = (tagged & ~low_bits).view(np.float64)
    position = np.tile(np.arange(1, columns + 1, dtype=np.int32), (rows, 1))
    if (tied := ordered[:, 1:] == ordered[:, :-1]).any():
        position[:, 1:][tied] = 0
        np.maximum.accumulate(position, axis=1, out=position)
    ranks = np.empty(scores.size, dtype=np.int32)
    ranks[(tagged & low_bits) + columns * np.arange(rows)[:, None]] = position
    return ranks.reshape(rows, columns)


@lru_cache(maxsize=8)
def _normal_weights(count: int) -> Floats:
    return np.random.default_rng(3).standard_normal((RESAMPLES, count))


@lru_cache(maxsize=8)
def _bootstrap_weights(count: int) -> Floats:
    """Draw the weights of the Bayesian bootstrap: Rubin (1981), doi:10.1214/aos/1176345338.

    They are positive, so no entrant loses all its events, and average 1, so a term common to all
    events is unchanged. With few observations that bootstrap is overconfident, so the weights are
    spread until a mean varies as much as its Student's t interval says.
    """
    widening = (stdtrit(count - 1, 0.975) / ndtri(0.975)) ** 2
    concentration = ((count - 1) / widening - 1) / count
    return count * np.random.default_rng(1).dirichlet(np.full(count, concentration), RESAMPLES)
