"""The distribution families, and their closed forms.

The CRPS is E|X − y| − E|X − X'|/2, and the lopsided families have it in two arrangements:

    centred:  (y − μ)(2F(y) − 1) + 2 E[μ − X; X ≤ y] − E|X − X'|/2
    skewed:   y (2F(y) − 1) − 2 E[X; X ≤ y] + E min(X, X')

The first keeps its digits where the mean is far larger than the spread. The second keeps them where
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
