"""Simulates outcomes, correlated within clusters, to show what chance alone would produce."""

from collections.abc import Callable, Iterator

import numpy as np

from baserate import stopping
from baserate.evaluation.scores.record import Record
from baserate.scoring.arrays import Floats, Ints, Rows

SEED = 1950
# If R + 1 is a multiple of 20, then under the null hypothesis a statistic exceeds the (R + 1)/20-th
# largest of R redraws exactly 5% of the time. So fewer redraws cost power, never validity.
RESAMPLES = (199, 99, 39, 19)
_TRIAL_DRAWS = 10


def resamples_for(numbers: int, budget: int) -> int:
    """Return the most redraws of this many numbers that fit the budget, and at least 19."""
    return next((count for count in RESAMPLES if count * numbers <= budget), RESAMPLES[-1])


def percentiles(draws: Floats) -> tuple[Floats, Floats]:
    """Return the 5th and 95th percentiles over the first axis, which counts the redraws."""
    tail = (len(draws) + 1) // 20
    ordered = np.sort(draws, axis=0)
    return ordered[tail - 1], ordered[-tail]


def uniforms(record: Record, dependence: float, count: int) -> Iterator[Floats]:
    """Yield `count` draws of one uniform number for each event.

    Two events of a cluster get the very same number with probability `dependence`, and otherwise
    independent ones. At 1 a cluster is a single coin toss; at 0 clusters make no difference.
    The events of one stretch of a series always get the same number.
    """
    generator = np.random.default_rng(SEED)
    joins = np.sqrt(dependence)
    leader: Rows = slice(None)
    if record.stretch is not None:
        _, first, stretch = np.unique(record.stretch, return_index=True, return_inverse=True)
        leader = first[stretch]
    for _ in range(count):
        stopping.check()
        own = generator.random(len(record))
        if dependence:
            shared = generator.random(record.clusters)[record.observation]
            own = np.where(generator.random(len(record)) < joins, shared, own)
        yield own[leader]


def dependence(
    record: Record,
    surprise: Floats,
    redrawn: Callable[[Floats], Floats],
    *,
    together: Ints,
    weight: Floats,
) -> float:
    """Estimate the `dependence` at which redrawn outcomes agree as much as the real ones do.

    `surprise` is each outcome less its expectation, and `redrawn` makes the same from uniform
    numbers. Surprises are compared where `together` is equal. Treating every cluster as one toss
    instead would hide real miscalibration whenever a cluster's events are only loosely related.
    """
    if not record.clustered:
        return 0.0
    others = np.bincount(together, weight)[together] - weight

    def agreement(values: Floats) -> Floats:
        weighted = weight * values
        products = np.square(np.bincount(together, weighted)).sum() - weighted @ weighted
        return np.array([products, (weighted * values) @ others])

    def drawn(dependence: float) -> Floats:
        draws = uniforms(record, dependence, _TRIAL_DRAWS)
        total: Floats = np.sum([agreement(redrawn(u)) for u in draws], axis=0)
        return total

    seen, most = agreement(surprise), drawn(1)
    # Stretches agree within themselves even where clusters make no difference.
    least = np.array([0.0, 1.0]) if record.stretch is None else drawn(0)
    if min(seen[1], most[0], most[1], least[1]) <= 0:
        return 1.0
    found, low, high = (products / squares for products, squares in (seen, least, most))
    return float(np.clip((found - low) / (high - low), 0, 1)) if high > low else 1.0
