"""The distribution families, and their closed forms.

For those of the CRPS, see Jordan, Krüger and Lerch (2019), doi:10.18637/jss.v090.i12.
The CRPS is E|X − y| − E|X − X'|/2, and the asymmetric families compute it in one of two ways:

    centred:  (y − μ)(2F(y) − 1) + 2 E[μ − X; X ≤ y] − E|X − X'|/2
    skewed:   y (2F(y) − 1) − 2 E[X; X ≤ y] + E min(X, X')

The first stays accurate where the mean is far larger than the spread. The second does so where
nearly all the mass is at 0, so that the score is far smaller than the mean.

>>> FAMILIES["uniform"].crps([9, 2], 2, 5).round(12).tolist()
[5.0, 1.0]
"""

from baserate.scoring.distributions.bounded import BETA, UNIFORM
from baserate.scoring.distributions.counts import NEGATIVE_BINOMIAL, POISSON
from baserate.scoring.distributions.family import Family
from baserate.scoring.distributions.positive import EXPONENTIAL, GAMMA, LOGNORMAL
from baserate.scoring.distributions.unbounded import LOGISTIC, NORMAL, STUDENT_T

__all__ = ["FAMILIES", "Family"]

FAMILIES: dict[str, Family] = {
    "normal": NORMAL,
    "lognormal": LOGNORMAL,
    "logistic": LOGISTIC,
    "student_t": STUDENT_T,
    "gamma": GAMMA,
    "exponential": EXPONENTIAL,
    "beta": BETA,
    "uniform": UNIFORM,
    "poisson": POISSON,
    "negative_binomial": NEGATIVE_BINOMIAL,
}
