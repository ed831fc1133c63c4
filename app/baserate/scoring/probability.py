"""Rules for probabilities. Lower is better.

A binary forecast is a probability `p` with an outcome `y` of 0 or 1. A categorical forecast is a
row of probabilities, with the position of the category that happened as its outcome.
"""

import numpy as np

from baserate.scoring.arrays import Floats


def binary_brier(p: Floats, y: Floats) -> Floats:
    """Return (p − y)². Brier (1950) sums over both outcomes, which gives twice this.

    >>> binary_brier(np.array([0.75, 0.5]), np.array([1.0, 0.0])).tolist()
    [0.0625, 0.25]
    """
    return np.square(p - y)


def binary_log(p: Floats, y: Floats) -> Floats:
    """Return −ln of the outcome's probability, never clipped."""
    with np.errstate(divide="ignore"):
        return 0.0 - np.where(y == 1, np.log(p), np.log1p(-p))


def binary_spherical(p: Floats, y: Floats) -> Floats:
    """Return 1 − p(outcome)/‖p‖."""
    return _spherical(np.abs(1 - y - p), np.square(p - y))


def binary_zero_one(p: Floats, y: Floats) -> Floats:
    """Return 1 on the wrong side of a half, 0 on the right side, and a half at a half."""
    happened = y == 1
    halves = ((p > 0.5) != happened).view(np.uint8) + ((p >= 0.5) != happened).view(np.uint8)
    loss: Floats = halves * np.float64(0.5)
    return loss


def brier(p: Floats, y: Floats) -> Floats:
    """Return the squared errors summed over the categories, from 0 to 2."""
    error = p - (np.arange(p.shape[1]) == y[:, None])
    return _row_squares(error)


def log(p: Floats, y: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return 0.0 - np.log(_of_outcome(p, y))


def spherical(p: Floats, y: Floats) -> Floats:
    others = np.where(np.arange(p.shape[1]) == y[:, None], 0, p)
    return _spherical(_of_outcome(p, y), _row_squares(others))


def rps(p: Floats, y: Floats) -> Floats:
    """Return the squared errors of the cumulative probabilities, summed over K − 1 thresholds."""
    error = np.cumsum(p[:, :-1], axis=1) - (np.arange(p.shape[1] - 1) >= y[:, None])
    return _row_squares(error)


def zero_one(p: Floats, y: Floats) -> Floats:
    """Return 1 − accuracy. Favourites that tie, up to rounding, share the credit."""
    favourite = (p >= p.max(axis=1, keepdims=True) - 1e-12).astype(np.float64)
    credit: Floats = _of_outcome(favourite, y) / favourite.sum(axis=1)
    return 1 - credit


def _spherical(hit: Floats, missed_squares: Floats) -> Floats:
    # Equal to 1 − hit/norm, without the cancellation that a near-certain forecast would suffer.
    norm = np.sqrt(hit * hit + missed_squares)
    return missed_squares / (norm * (norm + hit))


def _of_outcome(p: Floats, y: Floats) -> Floats:
    return p[np.arange(len(p)), y.astype(np.intp)]


def _row_squares(matrix: Floats) -> Floats:
    squares: Floats = np.einsum("ij,ij->i", matrix, matrix)
    return squares
