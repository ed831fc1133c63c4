"""The paired test of mean score differences, for boards, comparisons and recalibration."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtr, stdtrit

from baserate.evaluation.clusters import Clusters
from baserate.scoring.arrays import Bools, Floats, Ints, ratio, run_sums

MIN_OBSERVATIONS = 10
# Scores closer than this, relative to their size, differ only by rounding, and tie.
TIE = 1e-12
# By the rule of three, what has not been seen in n observations may still have a chance of 3/n:
# Hanley and Lippman-Hand (1983), doi:10.1001/jama.1983.03330370053031.
UNSEEN = 3
# The variance of the e-value's prior on the mean, in units of one observation's variance.
PRIOR = 0.05
# An e-value reaches this by chance at most one time in twenty, however often it is looked at.
PROOF = 20


@dataclass(frozen=True)
class PairedTest:
    """One entry for each run of differences. NaN marks what is undefined.

    `se` is the usual standard error. The 95% interval `low` to `high`, and the fields after it,
    also allow for unseen outcomes. `sign` is the mean's sign if the interval excludes 0, and
    otherwise 0. `enough` says that there are enough observations for a verdict.
    """

    mean: Floats
    se: Floats
    low: Floats
    high: Floats
    p_value: Floats
    observations: Ints
    enough: Bools
    sign: Ints
    proven: Bools
    tapered: bool = False


@dataclass(frozen=True)
class Evidence:
    """The observations behind each mean, and the degrees of `freedom` of its standard error.

    For the e-value's prior they are `worth` so many single ones, if that differs from their count.
    """

    count: Ints
    freedom: Ints
    enough: Bools
    can_prove: Bools
    worth: Ints | None = None


def paired_test(
    difference: Floats,
    swing: Floats,
    bounds: Ints,
    *,
    size: Floats | float,
    weight: Floats | None = None,
    cluster: Ints | None = None,
    lags: int = 0,
    rivals: int = 1,
) -> PairedTest:
    """Test whether the mean of each run `difference[bounds[i]:bounds[i + 1]]` differs from 0.

    `swing` is how much each difference would change under another outcome, and `size` is about how
    large the scores behind a run are. Differences with equal `cluster` are one observation. With
    `lags`, there is one run, and its clusters are numbered in order of time. `proven` allows for
    this many `rivals` that are tested side by side.

    The test is that of Diebold and Mariano (1995), doi:10.1080/07350015.1995.10524599, with the
    correction of Harvey, Leybourne and Newbold (1997), doi:10.1016/S0169-2070(96)00719-4.
    """
    observed = Clusters.of(cluster, bounds)
    count = observed.counts

    def weighted(values: Floats) -> Floats:
        return values if weight is None else values * weight

    total = np.diff(bounds).astype(np.float64) if weight is None else run_sums(weight, bounds)
    with np.errstate(invalid="ignore", over="ignore", divide="ignore"):
        mean = ratio(run_sums(weighted(difference), bounds), total)
        residual = np.repeat(mean, np.diff(bounds))
        residual -= difference
        residual = observed.totals(weighted(residual))
        inflation, tapered = _inflation(residual, lags)
        # With no lags, the small-sample correction is n/(n − 1).
        correction = count**2 / ((count - lags) * (count - lags - 1.0))
        correction[count < 2 * lags + 2] = np.nan
        se = observed.norms(residual) / total * np.sqrt(inflation * correction)

        effective = count
        if weight is not None or cluster is not None:
            weights = observed.totals(weighted(np.ones(len(difference))))
            effective = np.square(total / observed.norms(weights))
        unseen = observed.norms(observed.totals(weighted(swing))) / total
        spread = np.hypot(se, unseen * np.sqrt(UNSEEN / effective))

    enough = count >= max(MIN_OBSERVATIONS, 2 * lags + 2)
    evidence = Evidence(count, np.maximum(count - 1, 1), enough, enough)
    return replace(concluded(mean, se, spread, evidence, size=size, rivals=rivals), tapered=tapered)


def concluded(
    mean: Floats,
    se: Floats,
    spread: Floats,
    evidence: Evidence,
    *,
    size: Floats | float,
    rivals: int,
) -> PairedTest:
    """Judge mean differences by Student's t. `spread` is `se` with the allowance for surprises."""
    count, enough = evidence.count, evidence.enough
    worth = count if evidence.worth is None else evidence.worth
    with np.errstate(invalid="ignore", over="ignore", divide="ignore"):
        mean = np.where(np.isfinite(mean) & (np.abs(mean) <= TIE * size), 0, mean)
        t = np.where((mean == 0) & ~np.isnan(se), 0, np.abs(mean) / spread)
        margin = critical_t(evidence.freedom) * spread
        decided = enough & (np.isinf(mean) | (np.abs(mean) > margin))
        proven = np.isinf(mean) | (
            log_e_value(t, worth, evidence.freedom) >= np.log(PROOF * rivals)
        )
        low, high = mean - margin, mean + margin
    p_value = 2 * stdtr(evidence.freedom, -t)
    sign = np.where(decided, np.sign(mean), 0).astype(np.int64)
    return PairedTest(
        mean, se, low, high, p_value, count, enough, sign, decided & proven & evidence.can_prove
    )


def critical_t(freedom: Ints) -> Floats:
    """Return the t beyond which a difference is significant at 5%."""
    distinct, inverse = np.unique(freedom, return_inverse=True)
    return np.asarray(stdtrit(distinct, 0.975)[inverse], dtype=np.float64)


def log_e_value(t: Floats, count: Ints, freedom: Ints) -> Floats:
    """Return the log of the evidence against a mean of 0, from Student's t on so many observations.

    It is the normal mixture of Wang and Ramdas, "Anytime-valid t-tests and confidence sequences for
    Gaussian means with unknown variance", arXiv:2310.03722.

    >>> round(float(np.exp(log_e_value(np.array([3.0]), np.array([20]), np.array([19])))[0]), 3)
    4.077
    """
    growth, squared = 1 + PRIOR * count, np.square(np.minimum(t, 1e100)) / freedom
    evidence: Floats = (freedom + 1) * (np.log1p(squared) - np.log1p(squared / growth)) - np.log(
        growth
    )
    return evidence / 2


def _inflation(totals: Floats, lags: int) -> tuple[float, bool]:
    """Return the factor by which autocorrelation multiplies the variance of a sum of residuals.

    Also say whether the lags had to be tapered, with Bartlett's weights, to keep it positive.
    """
    if not lags or len(totals) < 2 * lags + 2 or not 0 < np.abs(totals).max() < np.inf:
        return 1.0, False
    totals = totals / np.abs(totals).max()
    lag = np.arange(1, lags + 1)
    correlations = np.array([totals[apart:] @ totals[:-apart] for apart in lag]) / (totals @ totals)
    if (whole := 1 + 2 * correlations.sum()) > TIE:
        return float(whole), False
    return float(1 + 2 * correlations @ (1 - lag / (lags + 1))), True
