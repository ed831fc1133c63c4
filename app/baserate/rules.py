"""The scoring rules on plain arrays. Each returns one score for each forecast; lower is better.

Arguments may be lists, arrays or a frame's columns. A single forecast, or an outcome that is a bare
number, is paired with each of the others. Forecasts are checked as the service checks them, and a
bad one raises `Invalid`, which names the argument and the row.

A numeric forecast is one of these:

- samples: a matrix with a row for each forecast;
- points: a list with a number for each;
- quantiles: a matrix with a row for each forecast and a column for each of the `levels`;
- distributions: a mapping such as `{"family": "normal", "mean": [0, 1], "sd": 2}`.
"""

from collections.abc import Mapping

from numpy.typing import ArrayLike

from baserate.scoring.arrays import Floats
from baserate.scoring.plain_arrays import Numeric, as_discrete, as_intervals, as_numeric, scores

__all__ = [
    "absolute_error", "brier", "crps", "crps_fair", "dss", "interval", "log", "pinball", "rps",
    "spherical", "squared_error", "wis", "zero_one",
]  # fmt: skip


def brier(forecast: ArrayLike, outcome: ArrayLike) -> Floats:
    """Return the Brier score.

    `forecast` is a list of probabilities, with outcomes of 0 or 1. Or it is a matrix with a column
    for each category, and an outcome is the position of the column that happened.

    Formula: (p − y)², from 0 to 1. For categories, its sum over them, from 0 to 2. Strictly proper.
    Source: Brier (1950), doi:10.1175/1520-0493(1950)078<0001:VOFEIT>2.0.CO;2. The paper sums over
        both outcomes of a binary event, which gives twice this.

    >>> brier([0.75, 0.5], [1, 0]).tolist()
    [0.0625, 0.25]
    >>> brier([[0.5, 0.25, 0.25]], [0]).tolist()
    [0.375]
    """
    return scores("brier", as_discrete(forecast, outcome))


def log(forecast: Numeric, outcome: ArrayLike, *, floor: float | None = None) -> Floats:
    """Return the log score of probabilities, given as for `brier`, or of distributions.

    Formula: −ln p(y), for the outcome's probability or density. It is infinite for an outcome that
        was ruled out, unless `floor` gives the least probability to count. Strictly proper.
    Source: Good (1952), doi:10.1111/j.2517-6161.1952.tb00104.x.

    >>> log([0.5, 0.0], [1, 1]).round(4).tolist()
    [0.6931, inf]
    """
    read = as_numeric if isinstance(forecast, Mapping) else as_discrete
    return scores("log", read(forecast, outcome), floor)


def spherical(forecast: ArrayLike, outcome: ArrayLike) -> Floats:
    """Return the spherical score of probabilities, given as for `brier`.

    Formula: 1 − p(y)/‖p‖, from 0 to 1. Strictly proper.
    Source: Gneiting and Raftery (2007), doi:10.1198/016214506000001437, where it is the reward
        p(y)/‖p‖.

    >>> spherical([3 / 7], [1]).round(12).tolist()
    [0.4]
    """
    return scores("spherical", as_discrete(forecast, outcome))


def zero_one(forecast: ArrayLike, outcome: ArrayLike) -> Floats:
    """Return 1 − accuracy of probabilities, given as for `brier`.

    Formula: 0 if the favourite happened, and otherwise 1. Favourites that tie share the credit. It
        is proper but not strictly, since 51% and 100% score the same.
    Source: Gneiting and Raftery (2007), doi:10.1198/016214506000001437.

    >>> zero_one([0.9, 0.5, 0.2], [1, 1, 1]).tolist()
    [0.0, 0.5, 1.0]
    """
    return scores("zero_one", as_discrete(forecast, outcome))


def rps(forecast: ArrayLike, outcome: ArrayLike) -> Floats:
    """Return the ranked probability score. The columns are the categories, in their order.

    Formula: Σ (P(X ≤ k) − [y ≤ k])² over the K − 1 thresholds, not divided by K − 1. Strictly
        proper.
    Source: Epstein (1969), doi:10.1175/1520-0450(1969)008<0985:ASSFPF>2.0.CO;2.

    >>> rps([[0.5, 0.25, 0.25]], [2]).tolist()
    [0.8125]
    """
    return scores("rps", as_discrete(forecast, outcome, ordered=True))


def crps(forecast: Numeric, outcome: ArrayLike) -> Floats:
    """Return the continuous ranked probability score of samples, points or distributions.

    Formula: ∫ (F(x) − [y ≤ x])² dx, which is E|X − y| − E|X − X′|/2. Strictly proper.
    Source: Matheson and Winkler (1976), doi:10.1287/mnsc.22.10.1087.

    >>> crps([[3, 9]], [4]).tolist()
    [1.5]
    >>> crps({"family": "uniform", "lower": 0, "upper": 3}, [0, 1.5]).round(12).tolist()
    [1.0, 0.25]
    """
    return scores("crps", as_numeric(forecast, outcome))


def crps_fair(forecast: Numeric, outcome: ArrayLike) -> Floats:
    """Return an unbiased estimate of the CRPS of the distribution that samples were drawn from.

    Formula: mean |X − y| − Σ |Xi − Xj| / (2n(n − 1)). It can be gamed by whoever picks the samples.
    Source: Ferro (2014), doi:10.1002/qj.2270.

    >>> crps_fair([[3, 9]], [1]).tolist()
    [2.0]
    """
    return scores("crps_fair", as_numeric(forecast, outcome))


def pinball(forecast: Numeric, outcome: ArrayLike, levels: ArrayLike) -> Floats:
    """Return the mean pinball loss of quantiles, or of distributions, at these levels.

    Formula: the mean over the levels τ of ([y ≤ q] − τ)(q − y). Strictly proper for the quantiles.
    Source: Koenker and Bassett (1978), doi:10.2307/1913643.

    >>> pinball([[1, 4]], [3], levels=[0.25, 0.75]).tolist()
    [0.375]
    """
    return scores("pinball", as_numeric(forecast, outcome, levels))


def wis(forecast: Numeric, outcome: ArrayLike, levels: ArrayLike) -> Floats:
    """Return the weighted interval score of quantiles, or of distributions, at these levels.

    Formula: 2 × `pinball`, which nears the CRPS as the levels grow dense.
    Source: Bracher, Ray, Gneiting and Reich (2021), doi:10.1371/journal.pcbi.1008618.

    >>> wis([[1, 2, 4]], [3], levels=[0.25, 0.5, 0.75]).round(4).tolist()
    [0.8333]
    """
    return scores("wis", as_numeric(forecast, outcome, levels))


def interval(lower: ArrayLike, upper: ArrayLike, outcome: ArrayLike, level: float) -> Floats:
    """Return the interval score of central intervals that each hold a chance of `level`.

    Formula: upper − lower + (2/α) × the distance by which y is missed, where α = 1 − level.
        Strictly proper for the two ends.
    Source: Winkler (1972), doi:10.1080/01621459.1972.10481224.

    >>> interval([1, 1], [3, 3], [2, 4], level=0.5).tolist()
    [2.0, 6.0]
    """
    return scores("interval", as_intervals(lower, upper, outcome, level))


def dss(forecast: Numeric, outcome: ArrayLike) -> Floats:
    """Return the Dawid–Sebastiani score of samples or distributions.

    Formula: (y − μ)²/σ² + ln σ². It is proper, and sees only the mean and the variance.
    Source: Dawid and Sebastiani (1999), doi:10.1214/aos/1018031101.

    >>> dss({"family": "normal", "mean": 0, "sd": 1}, [2]).tolist()
    [4.0]
    """
    return scores("dss", as_numeric(forecast, outcome))


def absolute_error(forecast: Numeric, outcome: ArrayLike) -> Floats:
    """Return the absolute error of points, or of the median of samples or distributions.

    Formula: |median − y|. Of an even number of samples, the median is the lower middle one.
    Source: Gneiting (2011), doi:10.1198/jasa.2011.r10138, which shows that it rewards an honest
        median.

    >>> absolute_error([1, 5], [3, 4]).tolist()
    [2.0, 1.0]
    """
    return scores("absolute_error", as_numeric(forecast, outcome))


def squared_error(forecast: Numeric, outcome: ArrayLike) -> Floats:
    """Return the squared error of points, or of the mean of samples or distributions.

    Formula: (mean − y)².
    Source: Gneiting (2011), doi:10.1198/jasa.2011.r10138, which shows that it rewards an honest
        mean.

    >>> squared_error([[1, 5]], [6]).tolist()
    [9.0]
    """
    return scores("squared_error", as_numeric(forecast, outcome))
