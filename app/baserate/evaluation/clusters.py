"""Events that share a cluster count as one observation."""

from dataclasses import dataclass

import numpy as np

from baserate.scoring.arrays import Floats, Ints, opens_run, run_sums, stable_order

# Numbers are divided by this before squaring if their squares would overflow.
HUGE = 2.0**400


@dataclass(frozen=True)
class Clusters:
    """Groups each run of values by cluster. Run i has the groups `bounds[i]:bounds[i + 1]`."""

    bounds: Ints
    order: Ints | None = None
    starts: Ints | None = None

    @classmethod
    def of(cls, cluster: Ints | None, bounds: Ints) -> "Clusters":
        """Without clusters, each value is an observation."""
        if cluster is None or not len(cluster):
            return cls(bounds)
        run = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
        order = stable_order(run, cluster)
        starts = np.flatnonzero(opens_run(run, cluster.take(order)))
        return cls(starts.searchsorted(bounds), order, starts)

    @property
    def counts(self) -> Ints:
        return np.diff(self.bounds)

    def totals(self, values: Floats) -> Floats:
        if self.order is None or self.starts is None:
            return values
        return np.add.reduceat(values.take(self.order), self.starts)

    def norms(self, totals: Floats) -> Floats:
        """Return the root of each run's sum of squares."""
        norms = np.sqrt(run_sums(np.square(totals), self.bounds))
        if np.isinf(norms).any():
            huge = HUGE * np.sqrt(run_sums(np.square(totals / HUGE), self.bounds))
            return np.where(np.isinf(norms), huge, norms)
        return norms
