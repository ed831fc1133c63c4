"""The families on the whole real line: normal, logistic and Student t.

Each CRPS keeps the error y − location outside the scale, so that a tiny scale overflows nothing.
"""

import numpy as np
from scipy import special

from baserate.scoring.arrays import Floats
from baserate.scoring.distributions.family import family
from baserate.scoring.distributions.special import (
    LOG_ROOT_2PI,
    ROOT_PI,
    either,
    half_step_rise,
    log_half_step,
)


def _normal_crps(y: Floats, mean: Floats, sd: Floats) -> Floats:
    z = (y - mean) / sd / np.sqrt(2)
    spread = sd * ((np.sqrt(2) * np.exp(-z * z) - 1) / ROOT_PI)
    scores: Floats = (y - mean) * special.erf(z) + spread
    return scores


NORMAL = family(
    ("mean", "sd"),
    positive=("sd",),
    crps=_normal_crps,
    log=lambda y, mean, sd: np.square((y - mean) / sd) / 2 + np.log(sd) + LOG_ROOT_2PI,
    cdf=lambda y, mean, sd: special.ndtr((y - mean) / sd),
    quantile=lambda level, mean, sd: mean + sd * special.ndtri(level),
    mean=lambda mean, sd: mean,
    variance=lambda mean, sd: sd * sd,
)


def _logistic_crps(y: Floats, location: Floats, scale: Floats) -> Floats:
    error = np.abs(y - location)
    scores: Floats = error + scale * (2 * np.log1p(np.exp(-error / scale)) - 1)
    return scores


def _logistic_log(y: Floats, location: Floats, scale: Floats) -> Floats:
    z = np.abs(y - location) / scale
    scores: Floats = z + 2 * np.log1p(np.exp(-z)) + np.log(scale)
    return scores


LOGISTIC = family(
    ("location", "scale"),
    positive=("scale",),
    crps=_logistic_crps,
    log=_logistic_log,
    cdf=lambda y, location, scale: special.expit((y - location) / scale),
    quantile=lambda level, location, scale: location + scale * special.logit(level),
    mean=lambda location, scale: location,
    variance=lambda location, scale: np.square(np.pi * scale) / 3,
)

# Where ln(1 + z²/df) is above this, the tail is a power of z to the last digit.
_FAR = 100


def _t_distance(error: Floats, df: Floats, scale: Floats) -> Floats:
    """Return ln(1 + z²/df), also where z² overflows."""
    near = np.log1p(np.square(error / scale / np.sqrt(df)))
    far = 2 * (np.log(np.abs(error)) - np.log(scale)) - np.log(df)
    return np.where(np.isfinite(near), near, far)


def _t_log_tail_factor(df: Floats) -> Floats:
    """Return ln c, where P(|Z| > z) tends to c (1 + z²/df)^(−df/2)."""
    return -half_step_rise(np.zeros(()), df / 2)


def _t_cdf(y: Floats, df: Floats, location: Floats, scale: Floats) -> Floats:
    distance = _t_distance(y - location, df, scale)
    tail = np.exp(_t_log_tail_factor(df) - df / 2 * distance) / 2
    near = special.stdtr(np.clip(df, 1e-300, 1e20), (y - location) / scale)
    return np.where(distance > _FAR, np.where(y < location, tail, 1 - tail), near)


def _t_quantile(level: Floats, df: Floats, location: Floats, scale: Floats) -> Floats:
    tail = np.minimum(level, 1 - level)
    distance = 2 * (_t_log_tail_factor(df) - np.log(2 * tail)) / df
    reach = either(
        (distance > _FAR) | (tail == 0.5),
        lambda tail, df, scale, distance: np.exp((distance + np.log(df)) / 2 + np.log(scale)),
        lambda tail, df, scale, distance: -scale * special.stdtrit(np.minimum(df, 1e20), tail),
        tail,
        df,
        scale,
        distance,
    )
    return location + np.where(tail == 0.5, 0, np.copysign(reach, level - 0.5))


def _t_crps(y: Floats, df: Floats, location: Floats, scale: Floats) -> Floats:
    error, excess = y - location, (df - 1) / 2
    # Both terms have a pole at df = 1, which cancels. `expm1` takes it out of each beforehand.
    at_outcome = np.expm1(-excess * _t_distance(error, df, scale))
    between_draws = np.expm1(-half_step_rise(excess, excess))
    factor = np.sqrt(df) * np.exp(log_half_step(df / 2)) / (ROOT_PI * excess)
    spread = scale * (factor * (at_outcome - between_draws))
    return np.where(df > 1, error * (2 * _t_cdf(y, df, location, scale) - 1) + spread, np.nan)


def _t_log(y: Floats, df: Floats, location: Floats, scale: Floats) -> Floats:
    # ln(Γ((df + 1)/2)/Γ(df/2)), in a form that lets df/2 underflow.
    log_ratio = np.log(df) - np.log(2) - log_half_step((df + 1) / 2)
    log_peak: Floats = log_ratio - (np.log(df) + np.log(np.pi)) / 2 - np.log(scale)
    return (df + 1) / 2 * _t_distance(y - location, df, scale) - log_peak


STUDENT_T = family(
    ("df", "location", "scale"),
    positive=("df", "scale"),
    crps=_t_crps,
    log=_t_log,
    cdf=_t_cdf,
    quantile=_t_quantile,
    quantile_cost=4,
    mean=lambda df, location, scale: np.where(df > 1, location, np.nan),
    variance=lambda df, location, scale: np.where(df > 2, scale**2 * (df / (df - 2)), np.nan),
)
